"""The public interface: every name here is reachable as `wayshift.<name>`."""

from wayshift.errors import InputError, NoRoute, WayshiftError
from wayshift.formats.changes import read_change
from wayshift.formats.costs import read_costs
from wayshift.formats.read import read_network
from wayshift.network.change import Change
from wayshift.network.network import Network
from wayshift.network.places import Place, find_place
from wayshift.network.select import find_change

__all__ = [
    "Change",
    "InputError",
    "Network",
    "NoRoute",
    "Place",
    "WayshiftError",
    "find_change",
    "find_place",
    "read_change",
    "read_costs",
    "read_network",
]
