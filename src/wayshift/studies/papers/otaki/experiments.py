"""The paper's experiments under each reading, and when transfer pays by the size of a change."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.studies.comparison import Comparison
from wayshift.studies.papers.findings import Findings, run_all
from wayshift.studies.papers.otaki import tables
from wayshift.studies.papers.otaki.future_work import road_study, run_days
from wayshift.studies.papers.otaki.maps import DRAWINGS, RANDOM_MAPS, random_maps, small_map
from wayshift.studies.papers.otaki.readings import (
    RANKED,
    READINGS,
    TABLE_3,
    Reading,
    Row,
    cases_of,
    search_rows,
    search_studies,
)
from wayshift.studies.runner import Runner
from wayshift.studies.tables import frame

if TYPE_CHECKING:
    import polars as pl

SIZES = {
    "close": (1, 2, 5, 10, 20, 40),
    "open": (1, 2, 5, 10, 20, 40),
    "distance": (1, 2, 4, 8, 16, 24),
}
_MOST_SEEDS = 100  # for all but the random maps, where small differences are in question
_MOST_TOWNS = 30

CAPTIONS = {
    "best-readings": "For each definition of the error, the reading closest to table 3 on held-out "
    "maps: the root mean\nsquare distance of the ranks, in how many of the four cases each claim "
    "holds, and error's mean\ntest error. readings.csv has them all.",
    "ranks": "The paper's table 3: the mean rank by test error at 100, 200, 400 and 800 episodes. "
    "1 is best.\nThe lead is error's rank less the mean of the three w-copy ranks."
    + "".join(f"\nThe {name} reading: {reading}." for name, reading in READINGS.items()),
    "errors": "The mean test error over 800 episodes, and the share of runs that end optimal.",
    "transfer": "The mean test error over the first 100 episodes, and its excess over error's in "
    "percent.",
    "batch-size": "w-copy minus error in the mean test error over the first 100 episodes, in "
    "percent of error's,\nwith paired 95% intervals. Below 0 w-copy wins.",
    "future-work": "The mean test error on a road network, in seconds, and its excess over "
    "error's in percent.",
}


def reproduce(runner: Runner, seeds: int | None) -> Findings:
    """The paper ran its small maps 5 times, and drew 50 of each random kind."""
    import polars as pl

    maps, towns = min(seeds or 50, _MOST_SEEDS), min(seeds or 50, _MOST_TOWNS)
    search = run_all(search_studies(maps), runner)
    results = {}
    for name, reading in READINGS.items():
        studies = {each: _small(each, reading, min(seeds or 5, _MOST_SEEDS)) for each in DRAWINGS}
        studies |= {each: _random(each, reading, seeds or 50) for each in RANDOM_MAPS}
        studies |= {"size": _by_size(reading, maps), "town": road_study(reading, towns)}
        results[name] = run_all(studies, runner)
    days = run_days(runner, towns)
    parts = {name: _tables(results[name], days[name]) for name in READINGS}
    found = {
        table: pl.concat(
            own[table].select(pl.lit(name).alias("reading"), pl.all())
            for name, own in parts.items()
        )
        for table in parts["closest"]
    }
    found["ranks"] = _beside_the_paper(found["ranks"])
    found["readings"] = frame(search_rows(cases_of(*search.values()))).sort("distance")
    found["best-readings"] = found["readings"].unique("td_error", keep="first", maintain_order=True)
    every = {f"{key} {name}": each for name, own in results.items() for key, each in own.items()}
    return Findings(every | search, found, CAPTIONS, {"days": days})


def _tables(
    results: Mapping[str, Comparison], day: Mapping[str, Floats]
) -> dict[str, "pl.DataFrame"]:
    import polars as pl

    cases = cases_of(*(results[name] for name in RANDOM_MAPS))
    makers = {"ranks": tables.ranks, "wins": tables.wins, "tests": tables.tests}
    makers |= {"errors": tables.errors, "w-copy-against-error": tables.differences}
    found = {
        name: frame({"case": case} | row for case, runs in cases.items() for row in make(runs))
        for name, make in makers.items()
    }
    small = {name: results[name].series[name, "closing"] for name in DRAWINGS}
    heights = {
        case: {method: series.scores["mean_test_error"] for method, series in runs.items()}
        for case, runs in cases_of(results["town"]).items()
    } | {"town rush hours": {method: curves.mean(axis=1) for method, curves in day.items()}}
    return found | {
        "batch-size": frame(
            {"map": name} | row for name in small for row in tables.batches(small[name])
        ),
        "transfer": frame(
            {"map": name} | row for name in small for row in tables.transfer(small[name])
        ),
        "future-work": frame(
            {"case": case} | row for case in heights for row in tables.against_error(heights[case])
        ),
        "size": frame(tables.sizes(results["size"])),
        "results": pl.concat(each.results for name, each in results.items() if name != "size"),
    }


def _beside_the_paper(ranks: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    printed = frame(
        {"reading": "the paper", "case": case}
        | dict(zip(RANKED, row, strict=True))
        | {"lead": row[0] - np.mean(row[1:-1])}
        for case, row in TABLE_3.items()
    )
    return pl.concat([printed, ranks], how="diagonal").sort("case", maintain_order=True)


def _small(name: str, reading: Reading, seeds: int) -> Row:
    network, goal, cell = small_map(name)
    batched = [
        reading.method(method, f"{method} xi={size}", batch_size=size)
        for method in ("error", "w-copy")
        for size in tables.BATCH_SIZES
    ]
    return {
        "maps": {"name": name, "source": network, "goal": goal},
        "changes": {"name": "closing", "close_nodes": [cell]},
        "methods": [reading.method("init"), reading.method("copy"), *batched],
        "episodes": 400,
        "read_episodes": range(0, 400, 4),
        "seeds": seeds,
    }


def _random(name: str, reading: Reading, seeds: int) -> Row:
    varied = [
        reading.method(method, f"{method} {suffix}", **settings)
        for suffix, settings in tables.VARIANTS.items()
        for method in ("error", "w-copy")
    ]
    return random_maps(name) | {
        "methods": [*reading.rivals(), reading.method("w-copy-two-way"), *varied],
        "read_episodes": [*range(10, 100, 10), *range(100, 800, 50)],
        "read_steps": [100, 250, *range(500, 5001, 500)],
        "tolerance": 0,
        "seeds": seeds,
    }


def _by_size(reading: Reading, seeds: int) -> Row:
    return {
        "maps": random_maps("15x15")["maps"],
        "changes": [{kind: size} for kind, sizes in SIZES.items() for size in sizes],
        "methods": list(map(reading.method, ("init", "copy", "error", "w-copy", "w-copy-two-way"))),
        "steps": 100_000,
        "read_steps": np.geomspace(100, 100_000, 31).round().astype(int).tolist(),
        "read_episodes": [],
        "seeds": seeds,
    }
