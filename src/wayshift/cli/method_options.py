"""The options of a method and its budget."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from wayshift.cli.console import note
from wayshift.cli.options import assignments, columns_of, count, node_at, option
from wayshift.core.errors import InputError

if TYPE_CHECKING:
    from wayshift.methods.base import Method
    from wayshift.methods.run import Watcher
    from wayshift.network.network import Network
    from wayshift.planning.demand import Demand

_option = partial(option, "The method")


@dataclass(frozen=True)
class MethodOptions:
    method: Annotated[
        str | None, _option("NAME", "Default repair. `wayshift methods` lists them all.")
    ] = None
    settings: Annotated[
        list[str] | None, _option("NAME=VALUE", "A setting of it. May be repeated.", "--set")
    ] = None
    tolerance: Annotated[
        float | None, _option("X", "The estimated gap to stop at. Short for --set tolerance=X.")
    ] = None
    steps: Annotated[
        int | None, _option("N", "The most samples to take, such as 5000 or 1e6.", parser=count)
    ] = None
    episodes: Annotated[int | None, _option("N", "The most episodes.", parser=count)] = None
    seed: Annotated[int, _option("N", "One seed gives one result.")] = 0
    starts: Annotated[
        str | None, _option("chosen|demand", "Start anywhere, or drive whole trips only.")
    ] = None
    origin: Annotated[
        list[str] | None, _option("PLACE", "Where whole trips start. May be repeated.")
    ] = None

    pairs: Annotated[
        Path | None, _option("FILE", "The demand to serve: a table, TNTP trips or SUMO routes.")
    ] = None
    pairs_weight_column: Annotated[
        str | None, _option("COLUMN", "The column of that table that counts the trips.")
    ] = None

    def chosen(self) -> "Method":
        from wayshift.methods.table import make_method

        settings = assignments("--set", self.settings)
        if self.tolerance is not None:
            settings["tolerance"] = self.tolerance
        return make_method(self.method, **settings)

    def keywords(
        self, network: "Network", progress: "Watcher", encoding: str | None
    ) -> dict[str, Any]:
        """The rest of what `learn` and `adapt` take."""
        origins = [node_at(network, place, "origin") for place in self.origin or ()]
        names = ("steps", "episodes", "seed", "starts")
        plain = {name: getattr(self, name) for name in names}
        demand = self._demand(network, encoding)
        return plain | {"origins": origins or None, "demand": demand, "watchers": [progress]}

    def _demand(self, network: "Network", encoding: str | None) -> "Demand | None":
        if self.pairs is None:
            if self.pairs_weight_column:
                raise InputError("--pairs-weight-column applies only with --pairs.")
            return None
        from wayshift.formats.demand.read import read_demand

        with columns_of(self, "pairs") as columns:
            demand = read_demand(self.pairs, network, encoding=encoding, **columns)
        note("\n".join(demand.notes))
        return demand
