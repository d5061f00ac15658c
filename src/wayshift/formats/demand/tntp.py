"""TNTP trips files: `Origin 1`, and then `destination : trips;` for each of its pairs."""

import re
from pathlib import Path

import polars as pl

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.limits import MAX_COST
from wayshift.formats.source import read_text, shown
from wayshift.formats.tables.header import Header
from wayshift.formats.tables.rows import Rows
from wayshift.formats.tables.table import LINE, Table
from wayshift.network.network import Network
from wayshift.planning.demand import Demand, Flows

_ENTRY = r"([^\s:;]+)\s*:\s*([^\s:;]+)"
_ORIGIN = r"(?i)^\s*origin\s+([^\s:;]+)"


def read_tntp_trips(path: Path, network: Network) -> Demand:
    content, text = read_text(path), pl.col("text")
    lines = pl.DataFrame({"text": content.split("\n")}).with_row_index(LINE, 1)
    lines = lines.filter(~text.str.contains(r"^\s*([<~]|$)")).with_columns(
        text.str.replace(_ORIGIN, ""), origin=text.str.extract(_ORIGIN).forward_fill()
    )
    rest = text.str.replace_all(_ENTRY, "").str.contains(r"[^\s;]")
    if len(bad := lines.filter(rest | pl.col("origin").is_null())):
        raise InputError(
            f"{path}, line {bad[LINE][0]}: {shown(bad['text'][0].strip())} is not part of a TNTP "
            "trips file, which has `Origin 1` and then `destination : trips;` for each pair."
        )
    entries = lines.filter(text.str.contains(":")).with_columns(text.str.extract_all(_ENTRY))
    frame = entries.explode("text").with_columns(
        destination=text.str.extract(_ENTRY, 1), trips=text.str.extract(_ENTRY, 2)
    )
    keys = ["origin", "destination", "trips"]
    header = Header(keys, {key: at for at, key in enumerate(keys)}, "\t")
    rows = Rows(Table(path, header, frame.lazy()), frame)
    trips = trips_in(rows)
    rows, trips = rows.where(trips > 0), trips[trips > 0]
    origin, destination = (rows.positions(key, network.nodes, "node") for key in keys[:2])
    notes = _total_note(content, float(trips.sum()))
    return Demand.of_flows(Flows(origin, destination, trips), network.nodes, notes)


def trips_in(rows: Rows) -> Floats:
    trips = rows.numbers("trips")
    rows.refuse(trips < 0, "trips", "trips cannot be negative.")
    rows.refuse(~(trips <= MAX_COST), "trips", "that is no number of trips.")
    return trips


def _total_note(content: str, total: float) -> tuple[str, ...]:
    stated = re.search(r"(?i)<TOTAL OD FLOW>\s*([0-9]+(\.[0-9]*)?(e[-+]?[0-9]+)?)", content)
    if not stated or abs(float(stated[1]) - total) <= 1e-3 * total:
        return ()
    return (f"The header counts {float(stated[1]):,.10g} trips, not {total:,.10g}.",)
