"""The public interface: every name here is reachable as `wayshift.<name>`."""

from wayshift.errors import InputError, Interrupted, NoRoute, WayshiftError, WorldError
from wayshift.formats.changes import read_change
from wayshift.formats.costs import read_costs
from wayshift.formats.read import read_network
from wayshift.methods.agent import Problem, PythonMethod
from wayshift.methods.base import Method
from wayshift.methods.learning import adapt, learn, solve
from wayshift.methods.measures import frontier, gap, hop_weights, hops, test_error
from wayshift.methods.planning import DynaQ, DynaQPlus, PrioritizedSweeping, Replan
from wayshift.methods.repair import Repair
from wayshift.methods.restarts import Copy, Error, Init, WCopy, WCopyTwoWay
from wayshift.methods.reuse import PiReuse, Prq, ValueReuse
from wayshift.methods.reuse_baselines import Boltzmann, EpsilonGreedy, Greedy, Random
from wayshift.methods.reuse_library import PolicyLibrary
from wayshift.methods.run import Watcher
from wayshift.methods.table import METHODS
from wayshift.network.change import Change
from wayshift.network.network import Network
from wayshift.network.places import Place, find_place
from wayshift.network.select import find_change
from wayshift.network.town import town
from wayshift.reporting.animation import animate
from wayshift.reporting.change_page import report
from wayshift.reporting.compare import compare
from wayshift.reporting.curves import plot_curves
from wayshift.reporting.export_sumo import export_sumo_weights
from wayshift.reporting.exports import export_affected, export_costs, export_policy, export_routes
from wayshift.reporting.plots import (
    plot_change,
    plot_frontier,
    plot_network,
    plot_policy,
    plot_route,
    plot_values,
)
from wayshift.reporting.recording import Recording, record
from wayshift.reporting.reproduce import reproduce
from wayshift.reporting.study_page import study_page
from wayshift.reporting.study_plots import plot_recovery, plot_study
from wayshift.router.effects import effects
from wayshift.router.route import Route
from wayshift.router.router import Router
from wayshift.router.store import load
from wayshift.studies.comparison import Comparison
from wayshift.worlds.base import World
from wayshift.worlds.gym import GymWorld, gym_world
from wayshift.worlds.office import Office
from wayshift.worlds.probe import ProbeWorld
from wayshift.worlds.simulator import Simulator
from wayshift.worlds.sumo import SumoWorld
from wayshift.worlds.trip_log import TripLog

__all__ = [
    "METHODS",
    "Boltzmann",
    "Change",
    "Comparison",
    "Copy",
    "DynaQ",
    "DynaQPlus",
    "EpsilonGreedy",
    "Error",
    "Greedy",
    "GymWorld",
    "Init",
    "InputError",
    "Interrupted",
    "Method",
    "Network",
    "NoRoute",
    "Office",
    "PiReuse",
    "Place",
    "PolicyLibrary",
    "PrioritizedSweeping",
    "ProbeWorld",
    "Problem",
    "Prq",
    "PythonMethod",
    "Random",
    "Recording",
    "Repair",
    "Replan",
    "Route",
    "Router",
    "Simulator",
    "SumoWorld",
    "TripLog",
    "ValueReuse",
    "WCopy",
    "WCopyTwoWay",
    "Watcher",
    "WayshiftError",
    "World",
    "WorldError",
    "adapt",
    "animate",
    "compare",
    "effects",
    "export_affected",
    "export_costs",
    "export_policy",
    "export_routes",
    "export_sumo_weights",
    "find_change",
    "find_place",
    "frontier",
    "gap",
    "gym_world",
    "hop_weights",
    "hops",
    "learn",
    "load",
    "plot_change",
    "plot_curves",
    "plot_frontier",
    "plot_network",
    "plot_policy",
    "plot_recovery",
    "plot_route",
    "plot_study",
    "plot_values",
    "read_change",
    "read_costs",
    "read_network",
    "record",
    "report",
    "reproduce",
    "solve",
    "study_page",
    "test_error",
    "town",
]
