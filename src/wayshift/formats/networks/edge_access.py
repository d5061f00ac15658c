"""Columns that say who may use an edge or pass a node. Each is obeyed, or stops the reading."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from wayshift.core.arrays import Flags
from wayshift.core.errors import InputError
from wayshift.formats.networks.edge_states import decoded, meaning
from wayshift.formats.source import counted
from wayshift.formats.tables import names
from wayshift.formats.tables.rows import Rows
from wayshift.formats.tables.titles import simplify, words_in
from wayshift.network import car, osmnx
from wayshift.network.network import Network
from wayshift.network.speeds import USUAL_SPEEDS

Ignored = frozenset[str]  # simplified titles; those of another table begin with its name

_TAG = "tag:"  # before the key of a column that holds an OpenStreetMap tag
_UNDIRECTED = {k for k in car.RULE_KEYS if not re.search("oneway|forward|backward|status", k)}
_PATHS = ("footway", "path", "steps", "pedestrian", "cycleway", "bridleway", "corridor", "track")
_ACCESS = ("no", "yes", "destination")
_WORDS = (
    meaning(0, "no private permit delivery emergency agricultural forestry closed none")
    | meaning(1, "yes public permissive designated open all")
    | meaning(2, "destination customers local")
    | meaning(0, names.NO)
    | meaning(1, names.YES)
)
_RULE_WORD = re.compile(
    r"access(ible)?|restrict.*|(dis)?allow(ed)?|prohibit.*|forbid.*|ban(ned|s)?|permit(ted)?|"
    r"private|barrier|locked|modes|hov|clos(ed|ure)|blocked|(im)?passable|drive?able|motorcar|"
    r"clearance|penalty"
)
_RULE_NAME = re.compile(
    r"oneway|motorvehicle|nothr(ough|u)|max(height|weight|width)|(height|weight|width)limit"
)


def with_tags(rows: Rows, ignored: Ignored, vehicle: str | None) -> Rows:
    """The rows with their access columns, and all rules for cars if they are OpenStreetMap's."""
    free = _unread(rows, ignored)
    places = {_TAG + key: free[name] for key in _UNDIRECTED if (name := simplify(key)) in free}
    tagged = rows.with_places(places)
    roads = _tokens(tagged, "highway")
    if roads.isdisjoint([*USUAL_SPEEDS, *_PATHS]):
        access = {_TAG + key for key in car.ACCESS_KEYS}
        return _in_plain_words(rows.with_places({k: places[k] for k in access & places.keys()}))
    if vehicle is None and (paths := sorted(roads.intersection(_PATHS))):
        raise InputError(
            f"column {tagged.table.title(_TAG + 'highway')} lists ways that are not for cars, such "
            f"as {paths[0]}. Give --vehicle car (vehicle= in Python) to close them. To keep them, "
            f"give --ignore-columns {','.join(map(tagged.table.title, sorted(places)))}."
        )
    return tagged


def tag_keys(rows: Rows) -> list[str]:
    return sorted(key for key in rows.table.header.places if key.startswith(_TAG))


def refuse_unread(rows: Rows, ignored: Ignored, table: str = "") -> None:
    """Stop at columns that look like rules and tell some rows from others."""
    titles = rows.table.header.titles
    places = {
        f"unread {at}": at
        for name, at in _unread(rows, ignored, table).items()
        if _RULE_NAME.search(name) or any(map(_RULE_WORD.fullmatch, words_in(titles[at])))
    }
    frame = rows.with_places(places).frame
    if found := [titles[at] for key, at in places.items() if _varies(frame[key])]:
        listed = ",".join(f"{table}.{title}".removeprefix(".") for title in found)
        raise InputError(
            f"{rows.table.path}: {' and '.join(found)} may change routes, and cannot be read. Mark "
            f"what may not be used in a column called {'blocked' if table else 'access'}. To go on "
            f'without, give --ignore-columns "{listed}" (ignore_columns= in Python).'
        )


def with_access(network: Network, rows: Rows, two_way: Flags) -> Network:
    """Close the edges that their rows bar to cars, and keep through traffic off local ones.

    The network has an edge for each row, and then one for each row that is `two_way`.
    """
    if not tag_keys(rows):
        return network
    tags = _tags(rows)
    kinds = tags.unique(maintain_order=True)
    numbered = kinds.with_row_index("kind")
    kind = tags.join(numbered, tags.columns, "left", nulls_equal=True, maintain_order="left")
    rules = list(map(osmnx.edge_access, kinds.iter_rows(named=True)))
    by_edge = pl.concat([kind["kind"], kind["kind"].filter(two_way)])
    return osmnx.with_rules(network, [rules[at] for at in by_edge.to_list()])


def with_node_rules(network: Network, rows: Rows, ignored: Ignored) -> Network:
    """A node table may close nodes, or mark those at which a route may only start or end."""
    table = rows.table.path.name.partition(".")[0]
    free = _unread(rows, ignored, table)
    usual = {"stop": ("isstoponly", "stoponly"), "blocked": ("blocked", "closed", "isclosed")}
    places = {key: free[name] for key, each in usual.items() for name in each if name in free}
    barriers = {"barrier", "locked", *car.ACCESS_KEYS}
    places |= {_TAG + key: free[simplify(key)] for key in barriers if simplify(key) in free}
    rows = rows.with_places(places)
    refuse_unread(rows, ignored, table)
    if not places:
        return network
    at = rows.locate("id", network.nodes)
    marked = np.zeros((2, len(network.nodes) + 1), bool)  # the last is for nodes of no edge
    marked[:, at] = _flags(rows, "stop") | _barred(rows), _flags(rows, "blocked")
    zones, closed = marked[:, :-1]
    notes = counted(
        (int(zones.sum()), "Nodes at which a route may start or end, but not pass: {}."),
        (int(closed.sum()), "Nodes marked as closed: {}."),
    )
    about = replace(network.about, notes=(*network.about.notes, *notes))
    return replace(network, zones=zones, node_closed=closed, about=about)


def _unread(rows: Rows, ignored: Ignored, table: str = "") -> dict[str, int]:
    """The place of each column that is neither read nor ignored, by its simplified title."""
    header = rows.table.header
    taken = {simplify(header.titles[at]) for at in header.places.values()}
    found = {simplify(title): at for at, title in enumerate(header.titles)}
    return {
        n: at for n, at in found.items() if n not in taken and simplify(table) + n not in ignored
    }


def _tokens(rows: Rows, tag: str) -> set[str]:
    cells = rows.frame[_TAG + tag].drop_nulls().unique() if _TAG + tag in rows else ()
    return {word for cell in cells for word in osmnx.listed_texts(cell)}


def _in_plain_words(rows: Rows) -> Rows:
    """Outside OpenStreetMap, an unknown word is an error and not a ban."""
    spelt = {
        key: pl.Series([*_ACCESS, None]).gather(decoded(rows, key, _WORDS, len(_ACCESS)))
        for key in tag_keys(rows)
        if key.removeprefix(_TAG) in car.ACCESS_KEYS
    }
    return replace(rows, frame=rows.frame.with_columns(**spelt))


def _varies(cells: pl.Series) -> bool:
    """Whether some rows differ from others. A blank says what `no` does."""
    words = cells.unique().str.to_lowercase().fill_null("no")
    return words.replace([*names.NO, "none", "nan"], "no").n_unique() > 1


def _flags(rows: Rows, key: str) -> Flags:
    words = meaning(1, names.YES) | meaning(0, names.NO)
    return decoded(rows, key, words, 0) == 1 if key in rows else np.zeros(len(rows), bool)


def _barred(rows: Rows) -> Flags:
    if not (keys := tag_keys(rows)):
        return np.zeros(len(rows), bool)
    rows = rows if _TAG + "barrier" in keys else _in_plain_words(rows)
    return osmnx.barred_nodes(_tags(rows).to_dicts())


def _tags(rows: Rows) -> pl.DataFrame:
    return rows.frame.select(pl.col(key).alias(key.removeprefix(_TAG)) for key in tag_keys(rows))
