"""The public interface: every name here is reachable as `wayshift.<name>`."""

from .core.errors import InputError, Interrupted, NoRoute, WayshiftError, WorldError
from .formats.changes.costs import read_costs
from .formats.changes.read import read_change
from .formats.demand.read import read_demand
from .formats.networks.read import read_network
from .geo.places import Place, find_place, find_places
from .geo.select import find_change
from .geo.town import town
from .methods.agent import Problem, PythonMethod
from .methods.base import Method
from .methods.baselines.bandits import Thompson, Ucb
from .methods.baselines.detect import Detect
from .methods.baselines.exploration import Boltzmann, EpsilonGreedy, Greedy, Random
from .methods.baselines.model_based import DynaQ, DynaQPlus, PrioritizedSweeping, Replan
from .methods.baselines.psrl import Psrl
from .methods.learning import adapt, learn, solve
from .methods.measures import frontier, gap, hop_weights, hops, test_error
from .methods.repair.method import Repair
from .methods.run import Watcher
from .methods.table import METHODS
from .methods.tracking import Tracking, track
from .methods.transfer.library import PolicyLibrary
from .methods.transfer.restarts import Copy, Error, Init, WCopy, WCopyTwoWay
from .methods.transfer.reuse import PiReuse, Prq, ValueReuse
from .methods.transfer.successor import SfGpi
from .network.change import Change
from .network.network import Network
from .planning.demand import Demand
from .reporting.compare import compare
from .reporting.export.matches import match_pings
from .reporting.export.osrm import export_osrm_speeds
from .reporting.export.sumo import export_sumo_weights
from .reporting.export.tables import export_affected, export_costs, export_policy, export_routes
from .reporting.html.change_page import report
from .reporting.html.study_page import study_page
from .reporting.plots.animation import animate
from .reporting.plots.curves import plot_curves
from .reporting.plots.evaluation import plot_evaluation
from .reporting.plots.maps import (
    plot_change,
    plot_frontier,
    plot_network,
    plot_policy,
    plot_route,
    plot_values,
)
from .reporting.plots.studies import plot_recovery, plot_study
from .reporting.plots.study_figures import plot_sensitivity
from .reporting.recording import Recording, record
from .reporting.reproduce import reproduce
from .router.effects import effects
from .router.route import Route
from .router.router import Router, load
from .studies.comparison import Comparison
from .studies.evaluation import Evaluation, evaluate
from .worlds.base import World
from .worlds.changing import ChangingSimulator
from .worlds.gym.world import GymWorld, gym_world
from .worlds.office import Office
from .worlds.probe import ProbeWorld
from .worlds.sequences import drifting_costs, recurring_jams, switching_regimes
from .worlds.simulator import Simulator
from .worlds.sumo.world import SumoWorld
from .worlds.trip_log import TripLog

__version__: str

__all__ = [
    "METHODS",
    "Boltzmann",
    "Change",
    "ChangingSimulator",
    "Comparison",
    "Copy",
    "Demand",
    "Detect",
    "DynaQ",
    "DynaQPlus",
    "EpsilonGreedy",
    "Error",
    "Evaluation",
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
    "Psrl",
    "PythonMethod",
    "Random",
    "Recording",
    "Repair",
    "Replan",
    "Route",
    "Router",
    "SfGpi",
    "Simulator",
    "SumoWorld",
    "Thompson",
    "Tracking",
    "TripLog",
    "Ucb",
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
    "drifting_costs",
    "effects",
    "evaluate",
    "export_affected",
    "export_costs",
    "export_osrm_speeds",
    "export_policy",
    "export_routes",
    "export_sumo_weights",
    "find_change",
    "find_place",
    "find_places",
    "frontier",
    "gap",
    "gym_world",
    "hop_weights",
    "hops",
    "learn",
    "load",
    "match_pings",
    "plot_change",
    "plot_curves",
    "plot_evaluation",
    "plot_frontier",
    "plot_network",
    "plot_policy",
    "plot_recovery",
    "plot_route",
    "plot_sensitivity",
    "plot_study",
    "plot_values",
    "read_change",
    "read_costs",
    "read_demand",
    "read_network",
    "record",
    "recurring_jams",
    "report",
    "reproduce",
    "solve",
    "study_page",
    "switching_regimes",
    "test_error",
    "town",
    "track",
]
