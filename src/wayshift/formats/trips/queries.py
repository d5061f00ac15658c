"""A table of trips to predict, read row for row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from wayshift.core.arrays import Ints
from wayshift.formats.source import naming
from wayshift.formats.tables.table import Table
from wayshift.formats.trips.columns import LogOptions, open_log
from wayshift.formats.trips.log import Log
from wayshift.formats.trips.read import Reader
from wayshift.formats.trips.zones import on_map_clock
from wayshift.network.network import Network


@dataclass(frozen=True, eq=False)
class Queries:
    """`log` has the usable rows, all in its `ends` or else all in its `trips`.

    A cost is NaN where the row has no duration, or none that can be right.
    """

    log: Log
    rows: Ints  # by usable row: its position in the input
    size: int  # the input's rows, usable or not
    _source: Table | pl.DataFrame

    @cached_property
    def table(self) -> pl.DataFrame:
        """The input's own columns, with `size` rows. Those of a CSV file are text, as written."""
        source = self._source
        if isinstance(source, pl.DataFrame):
            return source
        return source.own_columns()


def read_queries(source: Any, network: Network, options: LogOptions | None = None) -> Queries:
    """A file or a Polars table of edges, paths or ends. Durations are optional."""
    options = options or LogOptions()
    source = source.collect() if isinstance(source, pl.LazyFrame) else source
    table = open_log(source, options, need_durations=False)
    with naming(table.path):
        reader = Reader(table, network, options, row_for_row=True)
        log = on_map_clock(reader.read(), network, options.timezone)
        lines = np.concatenate(reader.lines).astype(np.int64)
        if isinstance(source, pl.DataFrame):
            return Queries(log, lines - 1, len(source), source)
        every = table.own_lines()
    return Queries(log, every.searchsorted(lines), len(every), table)
