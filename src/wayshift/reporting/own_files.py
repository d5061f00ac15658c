"""Telling the files that wayshift writes from a user's, by how they begin."""

import zipfile
from pathlib import Path

PLOT_TITLE = "wayshift evaluation"

_START = 4096
# Columns that each kind of exported table has, and a user's own table is unlikely to.
_TABLES = (
    {"node", "edge", "next_node", "cost"},
    {"state", "action", "value"},
    {"edge", "from", "to", "cost", "cost_sd", "samples", "nominal_cost"},
    {"origin", "destination", "order", "edge", "route_cost"},
    {"node", "cost_before", "cost_after", "rerouted"},
    {"origin", "destination", "cost_before", "cost_after", "rerouted"},
    {"origin", "destination", "expected_cost"},
    {"expected", "median", "low", "high"},
    {"vehicle", "edge", "travel_time", "pings_on_edge"},
)
_MARKS = (
    '{"type": "FeatureCollection", "generator": "wayshift"',
    '<meta name="generator" content="wayshift">',
    '<interval id="wayshift"',
)


def is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as bundle, bundle.open("header.npy") as header:
            return b'"wayshift model"' in header.read(2**24)
    except Exception:  # whatever another program's file sets off
        return False


def _is_our_parquet(path: Path) -> bool:
    import polars as pl

    try:
        with path.open("rb") as stream:
            return pl.read_parquet_metadata(stream).get("generator") == "wayshift"
    except (pl.exceptions.PolarsError, OSError, AttributeError):  # the call is experimental
        return False


def is_plot(path: Path) -> bool:
    return PLOT_TITLE.encode() in path.read_bytes()


def is_export(path: Path) -> bool:
    """Whether it is an exported table, GeoJSON or weight file, or a report."""
    if path.suffix.lower() == ".parquet":
        return _is_our_parquet(path)
    with path.open(encoding="utf-8", errors="replace") as stream:
        start = stream.read(_START)
    titles = set(start.partition("\n")[0].split(","))
    return any(mark in start for mark in _MARKS) or any(table <= titles for table in _TABLES)
