"""The cost of each row of an edge list: a column, or a length over a speed."""

import re
from dataclasses import dataclass

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.core.units import METRES_IN, METRES_PER_SECOND, length_unit, speed_unit
from wayshift.formats.source import counted, shown
from wayshift.formats.tables import names
from wayshift.formats.tables.header import Column
from wayshift.formats.tables.rows import Rows
from wayshift.formats.tables.table import Table
from wayshift.formats.tables.titles import cost_scale, simplify, speed_unit_in, split_unit
from wayshift.geo.distances import distances
from wayshift.network.network import Network
from wayshift.network.speeds import speed_limit

Choice = str | int | None
_LONGEST_USUAL_LINK = 50_000  # metres
_BACK = ("reverse", "backward", "rev")
_RANKED = ("cost", "time", "weight", "length")


@dataclass(frozen=True, eq=False)
class Costs:
    values: Floats
    unit: str
    notes: tuple[str, ...]  # the first says where the costs are from
    keys: tuple[str, ...] = ()  # the columns that they are from


@dataclass(frozen=True)
class Measures:
    """What is known of lengths and speeds beyond the table. A unit is empty if it is not."""

    length: str = ""
    short_length: str = ""  # which some GMNS tables use in place of the stated `length`
    speed: str = ""
    top_speed: float = np.inf  # in metres a second
    gmns: bool = False


def cost_columns(choice: Choice) -> dict[str, Column]:
    """With no choice: the columns that may give the costs, best first."""
    usual = [name for name in (choice, *names.COST) if name]
    reverses = [
        form for word in _BACK for name in usual for form in (f"{word}_{name}", f"{name}_{word}")
    ]
    reverse = {
        "reverse": Column((*reverses, "rcost"), measured=True),
        "forward": Column(("cost",)),  # its sign counts, even if the costs are from another column
    }
    if choice in ("straight-line", "hops"):
        return reverse
    if choice is not None:
        return {"cost": Column(names.COST, choice, "cost_column", measured=True), **reverse}
    return {
        "cost": Column(names.PLAIN_COST, None, "cost_column", measured=True),
        "time": Column(names.TIME, measured=True),
        "weight": Column(("weight",), measured=True),
        "length": Column(names.LENGTH, measured=True),
        "speed": Column(names.SPEED),
        "reverse": reverse["reverse"],
    }


def without_spares(table: Table) -> Table:
    """The table less the columns that rank below one that has costs."""
    for at, key in enumerate(_RANKED[:-1]):
        spare = [other for other in (*_RANKED[at + 1 :], "speed") if other in table]
        if spare and key in table and table.collect(table.raw.select(key).head(1))[key].count():
            return table.without(*spare)
    return table


def find_costs(rows: Rows, choice: Choice, network: Network, known: Measures) -> Costs:
    """A time ranks above a length. In GMNS, `cost` is no travel time but a charge."""
    if choice == "hops":
        return Costs(np.ones(len(rows)), "", ("Every edge costs 1.",))
    charge = known.gmns and "from" in rows and simplify(rows.table.title("from")) == "fromnodeid"
    ranked = ("time", "length", "cost", "weight") if charge else _RANKED
    given = [key for key in ranked if key in rows]
    key = next((key for key in given if _has(rows, key)), given[0] if given else None)
    if choice is None and (key in (None, "length") or (charge and key != "time")):
        if _has(rows, "speed") or (known.top_speed < np.inf and known.length):
            return _travel_times(rows, network, known)
        if known.gmns and key == "length":
            lengths, unit, notes = _lengths(rows, network, known)
            return Costs(lengths, unit, ("Costs are lengths: no link has a speed.", *notes), (key,))
    if key is None:
        unit = "m" if network.about.geographic else ""
        if np.isnan(lengths := _straight(network)).any():
            raise InputError("straight-line costs need a table with every node (--nodes, nodes=).")
        return Costs(lengths, unit, ("Costs are straight-line distances.",))
    title = rows.table.title(key)
    unit = split_unit(title)[1]
    note = f"Costs are from the column {title}, {f'in {unit}' if unit else 'with no stated unit'}."
    return Costs(rows.costs(key), unit, (note,), (key,))


def reverse_key(rows: Rows, keys: tuple[str, ...]) -> str | None:
    """Of these columns, the one whose values in the other direction the reverse column holds."""
    if "reverse" not in rows:
        return None
    name = split_unit(_forward_title(rows))[0].replace("rcost", "cost")
    return next((k for k in keys if k in rows and split_unit(rows.table.title(k))[0] == name), None)


def reverse_costs(rows: Rows, costs: Costs) -> Floats:
    """By row: the cost in the other direction."""
    if len(costs.keys) > 1 or not reverse_key(rows, costs.keys):
        return costs.values
    return rows.numbers("reverse", blank=-1) * cost_scale(_forward_title(rows), costs.unit)


def _forward_title(rows: Rows) -> str:
    """The title of the reverse column, less its word for that."""
    return re.sub(f"(?i){'|'.join(_BACK)}", "", rows.table.title("reverse"), count=1)


def _has(rows: Rows, key: str) -> bool:
    return key in rows and rows.frame[key].null_count() < len(rows)


def _straight(network: Network) -> Floats:
    if (xy := network.xy) is None:
        return np.full(len(network.tail), np.nan)
    return distances(xy[network.tail], xy[network.head], network.about.geographic)


def _travel_times(rows: Rows, network: Network, known: Measures) -> Costs:
    lengths, length, notes = _lengths(rows, network, known)
    speeds, title = np.full(len(rows), np.nan), "speed"
    if tagged := "speed" in rows and simplify(rows.table.title("speed")) == "maxspeed":
        limits = (speed_limit(cell or "") or np.nan for cell in rows.frame["speed"])
        speeds, title = np.fromiter(limits, float), rows.table.title("speed")
    elif "speed" in rows:
        speeds, title = rows.numbers("speed", blank=np.nan), rows.table.title("speed")
        low = speeds < 0 if known.gmns else speeds <= 1e-6
        cause = "a speed must be above zero. Or choose the length as the cost column."
        rows.refuse(low | np.isinf(speeds), "speed", cause)
    speed = speed_unit_in(title) or known.speed or "km/h" * tagged
    if known.gmns and length and not speed:
        speed = "mph" if length in ("mi", "ft") else "km/h"
    missing, keys = ~(speeds > 1e-6), tuple(key for key in ("length", "speed") if key in rows)
    if length and speed and known.top_speed < np.inf:
        speeds[missing] = known.top_speed / METRES_PER_SECOND[speed]
    elif missing.any():
        rows.refuse(missing & missing.all(), "speed", "no row has a speed above zero.")
        speeds[missing] = usual = np.median(speeds[~missing])
        notes += (f"Edges with no speed, given the median of {usual:g}: {missing.sum():,}.",)
    if not (length and speed):
        note = f"Costs are length over {title}, in units that are unknown."
        return Costs(lengths / speeds, "", (note, *notes), keys)
    pace = np.fmin(speeds * METRES_PER_SECOND[speed], known.top_speed)
    note = f"Costs are seconds at {title} ({speed}); lengths are in {length}."
    return Costs(lengths * METRES_IN[length] / pace, "s", (note, *notes), keys)


def _lengths(rows: Rows, network: Network, known: Measures) -> tuple[Floats, str, tuple[str, ...]]:
    """Lengths, their unit and notes. A missing one is the distance between the edge's ends."""
    straight, geographic = _straight(network), network.about.geographic
    if not _has(rows, "length"):
        if np.isnan(straight).any():
            raise InputError("speeds need a column of lengths, or a table with every node.")
        return straight, "m" if geographic else "", ("Lengths are straight-line distances.",)
    blank = rows.frame["length"].is_null().to_numpy()
    lengths = np.zeros(len(rows))
    lengths[~blank] = rows.where(~blank).costs("length")
    both = ~blank & (straight > 0)
    per_length = np.median(straight[both] / lengths[both].clip(1e-12)) if both.any() else np.nan
    unit, notes = length_unit(split_unit(rows.table.title("length"))[1]), tuple[str, ...]()
    if unit is None:
        unit, notes = _length_unit(lengths[~blank], per_length if geographic else np.nan, known)
    lengths[blank] = straight[blank] / (METRES_IN[unit] if unit and geographic else per_length)
    rows.refuse(np.isnan(lengths), "length", "give a length, or coordinates for both its nodes.")
    filled = counted((int(blank.sum()), "Edges with no length, measured between their ends: {}."))
    return lengths, unit, (*notes, *filled)


def _length_unit(lengths: Floats, metres: float, known: Measures) -> tuple[str, tuple[str, ...]]:
    """The unit of `lengths`. By the coordinates, if there are any, one spans about `metres`."""
    fitting = [unit for unit in ("m", "km", "mi", "ft") if 0.9 < METRES_IN[unit] / metres < 1.4]
    if not known.length:
        return (
            (fitting[0], ("The unit of length is judged by the coordinates.",))
            if fitting
            else ("", ())
        )
    if known.short_length not in ("", known.length):
        long, short = METRES_IN[known.length], METRES_IN[known.short_length]
        too_long = np.median(lengths) * long > _LONGEST_USUAL_LINK
        if too_long if np.isnan(metres) else metres < np.sqrt(long * short) < long:
            note = f"In {known.length}, as config.csv says, the links would be far too long."
            return known.short_length, (note,)
    return known.length, ()


def stated_measures(config: dict[str, str], top_speed: float) -> Measures:
    """The units of a GMNS `config.csv`."""
    units = []
    for key, unit_of in (
        ("long_length", length_unit),
        ("short_length", length_unit),
        ("speed", speed_unit),
    ):
        units.append(unit_of(config.get(key, "")) or "")
        if key in config and not units[-1] and key != "short_length":
            raise InputError(f"config.csv has a unit that is not known: {shown(config[key])}.")
    return Measures(units[0], units[1], units[2], top_speed, gmns=True)
