"""The usual names of columns, best first. Case, spacing and punctuation do not matter."""

from wayshift.core.errors import InputError
from wayshift.core.units import SPEED_WORDS
from wayshift.formats.source import shown


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _end(*words: str) -> tuple[str, ...]:
    return tuple(word + suffix for word in words for suffix in ("", "_node", "_node_id", "_id"))


FROM = _end("from", "tail", "source", "src", "start", "origin", "init") + _names(
    "node_from node1 node_a a_node f_node from_junction junction1 junction_a vertex1 u a"
)
TO = _end("to", "head", "target", "dst", "end", "destination", "dest", "term") + _names(
    "node_to node2 node_b b_node t_node to_junction junction2 junction_b vertex2 v b"
)
# Titles that are also what people write in cells: as the id of a node, or as a status.
ALSO_VALUES = _names("a b u v start end source target origin destination dest src dst node1 node2")
ALSO_VALUES += _names("nodea nodeb junction1 junction2 junctiona junctionb vertex1 vertex2 x y")
ALSO_VALUES += _names("open closed blocked enabled disabled passable ok failed success")
EDGE = _names("edge edge_id link_id link arc_id arc segment_id tmc_code id")
NODE = _names("node node_id node_index id osmid vertex name")
TIME = _names(
    "travel_time travel_time_s travel_time_sec travel_time_seconds free_flow_time fftt "
    "duration duration_s seconds time_s minutes time drive_time driving_time trip_time hours "
    "walk_time walking_time ride_time bike_time traversal_time transit_time journey_time eta"
) + tuple(
    f"{mode}_{unit}"
    for mode in _names("drive driving walk walking travel")
    for unit in _names("s sec seconds min mins minutes")
)
LENGTH = _names("length length_m distance distance_m dist len metres meters kilometres miles")
SPEED = tuple(
    name + unit
    for name in _names(
        "free_speed speed free_flow_speed avg_speed average_speed speed_limit maxspeed"
    )
    for unit in (*SPEED_WORDS, "")
)
PLAIN_COST = _names("cost true_cost mean_cost")
COST = (*PLAIN_COST, *TIME, "weight", *LENGTH)
NAME = _names("name street street_name road road_name")
WAY = _names("way way_id osm_way osm_way_id osm_id osmid")
X = _names("x x_coord pos_x easting")
Y = _names("y y_coord pos_y northing")
LON = _names("lon lng long longitude")
LAT = _names("lat latitude")
YES = _names("1 1.0 true yes y t")
NO = _names("0 0.0 false no n f")


def truth(value: object) -> bool:
    """A cell that says yes or no."""
    if (word := str(value).lower()) not in YES + NO:
        raise InputError(f"{shown(value)} is neither true nor false.")
    return word in YES
