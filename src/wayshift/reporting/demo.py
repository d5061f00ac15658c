"""The story that `wayshift demo` tells: a town, its pings, a closed bridge and a hidden jam."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.files import make_folder, replacing
from wayshift.core.progress import showing
from wayshift.core.remarks import hearing
from wayshift.core.units import DAY
from wayshift.geo.select import find_change
from wayshift.geo.town import river, town
from wayshift.methods.base import Method
from wayshift.methods.learning import adapt, learn, solve
from wayshift.methods.repair.method import Repair
from wayshift.network.ids import Ids
from wayshift.network.network import Network
from wayshift.network.ragged import Ragged
from wayshift.reporting.html.change_page import report
from wayshift.reporting.recording import Recording, record
from wayshift.router.router import Router
from wayshift.worlds.simulator import Simulator
from wayshift.worlds.tracker import DrivenTrips
from wayshift.worlds.trip_log import TripLog

CLOSED, JAMMED = "Market Bridge", "Abbey Bridge"
SLOWDOWN, NOISE, TRIPS = 4.0, 0.2, 2_000
RUNS = 5  # of each method
# label: (method, whether it starts from the old router, its budget of samples)
RIVALS: dict[str, tuple[str | Method, bool, int]] = {
    "repair": (Repair(tolerance=0), True, 2_000),
    "w-copy": ("w-copy", True, 1_000_000),
    "from scratch": ("init", False, 1_000_000),
    "repair from scratch": (Repair(tolerance=0), False, 2_000),
}
GUIDE = "wayshift-demo.txt"
_TABLES = ("edges.csv", "nodes.csv", "pings.csv", "trips.csv", "change.csv", "true_costs.csv")
_DESTINATIONS = 100
_PING_SECONDS, _PING_METRES = 5, 5
_MONDAY = 1_709_510_400.0  # 2024-03-04


@dataclass(frozen=True)
class Story:
    seed: int = 0

    @cached_property
    def town(self) -> Network:
        """Without its marked goal: trips go everywhere."""
        marked = town(self.seed)
        return replace(marked, about=replace(marked.about, goal=None))

    @cached_property
    def centre(self) -> int:
        """The goal of the race between methods, most of which need one."""
        return int(str(town(self.seed).about.goal))

    @cached_property
    def usual(self) -> Floats:
        """By edge: its true mean time, which traffic puts above the time at the speed limit."""
        random = np.random.default_rng([self.seed, 1])
        street = Ids(self.town.details["name"].values).distinct()[1]
        crowding = 1.5 * random.beta(0.8, 1.8, street.max() + 1)[street]
        delay = crowding * random.uniform(0.5, 1.5, len(street))
        return self.town.costs * (1 + delay)

    @cached_property
    def driving(self) -> tuple[DrivenTrips, pl.DataFrame]:
        """Trips between random places by drivers whose ideas of the way differ, and their pings."""
        network, random = self.town, np.random.default_rng([self.seed, 2])
        routes = []
        for goal in random.choice(network.node_ids, _DESTINATIONS):
            habits = self.usual * random.lognormal(0, 0.35, len(self.usual))
            driver = solve(network.restated(costs=habits), goal)
            origins = random.choice(np.setdiff1d(network.node_ids, goal), TRIPS // _DESTINATIONS)
            routes += [driver.route(origin).edges for origin in origins]
        paths = Ragged.of(np.array([len(route) for route in routes]), np.concatenate(routes))
        width, none = np.sqrt(np.log1p(NOISE**2)), np.zeros(len(paths.values))
        seconds = self.usual[paths.values] * random.lognormal(-(width**2) / 2, width, len(none))
        depart = _MONDAY + random.integers(int(7 * DAY), size=len(routes))
        trips = DrivenTrips(paths, np.sort(depart), seconds, none, none)
        return trips, trips.pings(network, _PING_SECONDS, _PING_METRES, random)

    @cached_property
    def pings(self) -> pl.DataFrame:
        time = pl.from_epoch(pl.col("time").cast(pl.Int64)).dt.to_string("%F %T")
        pings = self.driving[1].rename({"vehicle": "trip"})
        return pings.with_columns(time, pl.col("x", "y").round(1))

    @property
    def traversals(self) -> pl.DataFrame:
        """The same trips as a log with a row for each edge driven."""
        paths, seconds = self.driving[0].paths, self.driving[0].driving.round(1)
        return pl.DataFrame({"trip": paths.owners, "edge": paths.values, "travel_time_s": seconds})

    @cached_property
    def before(self) -> Router:
        with hearing(None), showing(None):  # the user gave no table to be told about
            log = TripLog(self.town, self.pings)
        return learn(log)

    @cached_property
    def jammed(self) -> Floats:
        """By edge: its true mean time once the jam fills a bridge and the roads up to it."""
        network, names = self.town, self.town.details["name"].values
        ends = network.tail[names == JAMMED]
        near = np.isin(network.tail, ends) | np.isin(network.head, ends)
        return np.where(near & (np.strings.find(names, "Abbey") == 0), SLOWDOWN, 1) * self.usual

    @cached_property
    def world(self) -> Simulator:
        """The town after the closure and the jam."""
        closure = find_change(self.town, streets=[CLOSED])
        return Simulator(self.town.apply(closure), self.jammed, noise=NOISE)

    @cached_property
    def after(self) -> Router:
        """What `adapt` gives when left to stop by itself."""
        return adapt(self.before, self.world, seed=self.seed)

    def to_centre(self, router: Router) -> Router:
        return adapt(router, router.network, goal=self.centre)

    def runs(self, label: str) -> list[Recording]:
        """A rival's runs. Each spends its whole budget, so that a relapse would be seen."""
        method, remembers, steps = RIVALS[label]
        before = self.to_centre(self.before) if remembers else None
        seeds = range(self.seed, self.seed + RUNS)
        return [
            record(before, self.world, method, goal=self.centre, steps=steps, seed=seed)
            for seed in seeds
        ]

    def write(self, folder: Path) -> None:
        """The inputs as a user would have them, both models, and the report."""
        network = self.town
        assert network.xy is not None
        ends = {"edge": network.edge_ids, "from": network.tails, "to": network.heads}
        names = network.details["name"].values.tolist()
        tables = {
            "edges.csv": pl.DataFrame({**ends, "travel_time_s": network.costs, "name": names}),
            "nodes.csv": pl.DataFrame(
                {"node": network.node_ids, **dict(zip("xy", network.xy.T, strict=True))}
            ),
            "pings.csv": self.pings,
            "trips.csv": self.traversals,
            "change.csv": pl.DataFrame({"action": ["close"], "street": [CLOSED]}),
            "true_costs.csv": pl.DataFrame(
                {"edge": network.edge_ids, "cost": self.jammed.round(2)}
            ),
        }
        for name, table in tables.items():
            with replacing(folder / name) as stream:
                stream.write(table.write_csv().encode())
        self.before.save(folder / "before.npz")
        self.after.save(folder / "after.npz")
        page = folder / "report.html"
        report(self.before, self.after, page, water=[river(self.seed)])

    def commands(self) -> list[str]:
        """What to try next, from inside the folder."""
        origin = self.hardest_hit()
        return [
            f"wayshift route before.npz --from {origin} --to {self.centre}",
            f"wayshift route after.npz --from {origin} --to {self.centre}",
            "wayshift match edges.csv pings.csv -o matched.csv",
            "wayshift learn edges.csv --trips pings.csv -o mine.npz",
            "wayshift adapt mine.npz --change change.csv --true-costs true_costs.csv "
            f"--noise {NOISE} -o mended.npz --report mended.html",
        ]

    def hardest_hit(self) -> int:
        """The origin whose way to the centre has grown the most."""
        before, after = (self.to_centre(each).costs() for each in (self.before, self.after))
        return int(self.town.nodes[int((after - before).argmax())])


def prepare(folder: Path, force: bool = False) -> None:
    """Make the folder ours, unless the demo would overwrite files that it did not write."""
    if not force and not (folder / GUIDE).exists():
        for name in (*_TABLES, "report.html", "before.npz", "after.npz"):
            if (folder / name).exists():
                raise InputError(
                    f"{folder / name} is not the demo's. Give another --out, or --force."
                )
    make_folder(folder)
    write_guide(folder, [])


def write_guide(folder: Path, commands: list[str]) -> None:
    with replacing(folder / GUIDE) as stream:
        stream.write(
            "\n".join(["# Made by `wayshift demo`. Try these here:", *commands, ""]).encode()
        )


def samples_needed(runs: list[Recording]) -> tuple[str, str]:
    """The median and the range of the samples to recover. A run that did not counts as the most."""
    needs = sorted(np.inf if (steps := run.recovered()) is None else steps for run in runs)
    budget, failures = runs[0].router.steps, needs.count(np.inf)
    texts = [f"{need:,}" if need < np.inf else f"over {budget:,}" for need in needs]
    if failures:
        return texts[len(texts) // 2], f"{failures} of {len(runs)} runs did not recover"
    return texts[len(texts) // 2], f"{texts[0]} to {texts[-1]}"
