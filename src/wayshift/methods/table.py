"""Every method by name."""

from dataclasses import fields
from typing import Any

from wayshift.core.errors import InputError, did_you_mean
from wayshift.methods.base import Method
from wayshift.methods.baselines.bandits import Thompson, Ucb
from wayshift.methods.baselines.detect import Detect
from wayshift.methods.baselines.exploration import Boltzmann, EpsilonGreedy, Greedy, Random
from wayshift.methods.baselines.model_based import DynaQ, DynaQPlus, PrioritizedSweeping, Replan
from wayshift.methods.baselines.psrl import Psrl
from wayshift.methods.repair.method import Repair
from wayshift.methods.transfer.restarts import Copy, Error, Init, WCopy, WCopyTwoWay
from wayshift.methods.transfer.reuse import PiReuse, Prq, ValueReuse
from wayshift.methods.transfer.successor import SfGpi

_METHODS: list[type[Method]] = [
    Detect,
    Thompson,
    Ucb,
    Psrl,
    DynaQ,
    DynaQPlus,
    PrioritizedSweeping,
    Replan,
    Repair,
    Random,
    Greedy,
    EpsilonGreedy,
    Boltzmann,
    PiReuse,
    ValueReuse,
    Prq,
    SfGpi,
    Init,
    Copy,
    Error,
    WCopy,
    WCopyTwoWay,
]
METHODS = {method.name: method for method in _METHODS}
DEFAULT = "repair"


def make_method(method: str | Method | None, **settings: Any) -> Method:
    """The method of this name with these settings. A method object is returned as it is."""
    if isinstance(method, Method):
        return method
    name = DEFAULT if method is None else str(method).lower().replace("_", "-")
    if name not in METHODS:
        raise InputError(
            f"There is no method {method}.{did_you_mean(name, METHODS)} "
            f"The methods are: {', '.join(sorted(METHODS))}."
        )
    known = [field.name for field in fields(METHODS[name])]
    for setting in settings.keys() - known:
        raise InputError(
            f"{name} has no setting {setting}.{did_you_mean(setting, known)} "
            f"Its settings are: {', '.join(known) or 'none'}."
        )
    return METHODS[name](**settings)
