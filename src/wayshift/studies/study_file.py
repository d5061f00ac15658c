"""Reading a study from a TOML file, or from the same keys in Python."""

import math
import runpy
import tomllib
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from wayshift.core.errors import InputError, did_you_mean
from wayshift.core.files import PathLike
from wayshift.formats.changes.costs import read_costs
from wayshift.formats.changes.read import read_change
from wayshift.formats.networks.read import read_network
from wayshift.formats.source import check_file, naming, read_text, shown
from wayshift.methods.agent import PythonMethod
from wayshift.methods.base import Method
from wayshift.methods.table import make_method
from wayshift.network.change import Change
from wayshift.network.network import Network
from wayshift.studies.instances import checked_scenario
from wayshift.studies.labels import labelled
from wayshift.studies.study import (
    NOTHING,
    OFFICE,
    RANDOM,
    TOWN,
    Before,
    Candidate,
    ChangeSpec,
    MapSpec,
    RunSettings,
    Scenario,
    Study,
    StudyDesign,
    Tuning,
)
from wayshift.studies.validation import keys_of, unknown_key, validated
from wayshift.worlds.base import World
from wayshift.worlds.gym.world import PREFIX
from wayshift.worlds.office import office_map

TomlTable = dict[str, Any]

_LISTS = ("close_edges", "open_edges", "close_nodes", "open_nodes")
_MOST_CANDIDATES = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class _Top(StudyDesign, RunSettings):
    """The keys at the top of the file."""

    name: Any = None
    maps: Any = ()
    changes: Any = ()
    methods: Any = ()
    before: Any = "solve"
    tuning: Any = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class _ChangeEntry(ChangeSpec):
    """A change as it is written. Its lists and its file become part of `announced`."""

    file: Any = None
    close_edges: tuple[Any, ...] = ()
    open_edges: tuple[Any, ...] = ()
    close_nodes: tuple[Any, ...] = ()
    open_nodes: tuple[Any, ...] = ()


def read_study(source: PathLike | Mapping[str, Any] | None, **settings: Any) -> Study:
    """`settings` replace the source's keys. Paths count from the file's folder."""
    if source is None or isinstance(source, Mapping):
        return _StudyReader(Path()).study({**(source or {}), **settings}, "study")
    path = Path(source)
    with naming(path):
        try:
            table = tomllib.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"it is not valid TOML: {error}.") from None
        return _StudyReader(path.parent).study(table | settings, path.stem)


class _StudyReader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def study(self, table: TomlTable, name: str) -> Study:
        top = validated(_Top, table)
        maps, entries = labelled(top.maps, "maps", "source"), self._methods(top.methods)
        if not maps or not entries:
            raise InputError(f"The study lists no {'methods' if maps else 'maps'}.")
        changes = labelled(top.changes, "changes", "announced")
        changes = changes or {"from scratch": {"scratch": True}}
        with naming("[before]"):
            before = self._before(top.before)
        with naming("[tuning]"):
            tuning = validated(Tuning, top.tuning)
        methods = {label: each[0].method for label, each in entries.items() if each}
        return Study(
            name=name if top.name is None else str(top.name),
            conditions=RunSettings(**_part(top, RunSettings, before=before)),
            scenarios=[
                each
                for item in maps.items()
                for each in self._scenarios(*item, changes, top.rollouts)
            ],
            methods={NOTHING: None, **methods},
            sweeps={label: each for label, each in entries.items() if len(each) > 1},
            given=table,
            **_part(top, StudyDesign, tuning=tuning),
        )

    def _scenarios(
        self, name: str, entry: TomlTable, changes: dict[str, TomlTable], rollouts: int
    ) -> list[Scenario]:
        with naming(f"map {shown(name)}"):
            spec, found = self._map(entry), []
            for label, change in changes.items():
                with nullcontext() if change.get("scratch") else naming(f"change {shown(label)}"):
                    scenario = Scenario((name, label), spec, self._change(change, spec))
                    found.append(checked_scenario(scenario, rollouts))
        return found

    def _map(self, entry: TomlTable) -> MapSpec:
        spec = validated(MapSpec, entry)
        source = spec.source
        if source != RANDOM and (extra := entry.keys() & {"size", "walls"}):
            raise InputError(f'{min(extra)} applies only to source = "random".')
        if source == OFFICE:
            spec = replace(spec, source=office_map(), world=entry.get("world", OFFICE))
        elif isinstance(source, str | Path) and not str(source).startswith(PREFIX):
            if source not in (RANDOM, TOWN):
                network = read_network(self._path(source), **spec.options)
                spec = replace(spec, source=network, options={})
        elif not isinstance(source, str | Network | World) and not callable(source):
            raise InputError(f"source must be a file, random, town, office or {PREFIX}ID.")
        return replace(spec, true_costs=self._costs(spec.true_costs, spec))

    def _change(self, table: TomlTable, on: MapSpec) -> ChangeSpec:
        entry = validated(_ChangeEntry, table)
        lists: TomlTable = {key: _ids(getattr(entry, key), key) for key in _LISTS}
        listed = Change(**lists)
        if entry.file is not None:
            listed = read_change(self._path(entry.file), _fixed_network(on)) + listed
        spec, costs = ChangeSpec(**_part(entry, ChangeSpec)), self._costs(entry.true_costs, on)
        if spec.sequence and isinstance(regimes := spec.sequence.get("costs"), list):
            read = [self._costs(each, on) for each in regimes]
            spec = replace(spec, sequence=spec.sequence | {"costs": read})
        return replace(spec, announced=spec.announced + listed, true_costs=costs)

    def _costs(self, given: Any, on: MapSpec) -> Any:
        if not isinstance(given, str | Path):
            return given
        return read_costs(self._path(given), _fixed_network(on))

    def _before(self, entry: Any) -> Before:
        entry = dict(entry) if isinstance(entry, Mapping) else {"method": entry}
        if entry == {"method": "solve"}:
            return Before()
        budget = {key: entry.pop(key) for key in ("steps", "episodes") if key in entry}
        method = _made(self._resolved(entry.pop("method", None)), entry)
        return validated(Before, budget | {"method": method})

    def _methods(self, entries: Any) -> dict[str, list[Candidate]]:
        """By label: the candidates, of which there are several in a sweep."""
        found = {}
        for label, entry in labelled(entries, "methods", "method").items():
            with naming(f"method {shown(label)}"):
                if label == NOTHING and entry != {"method": NOTHING}:
                    raise InputError("this name is taken by doing nothing.")
                found[label] = [] if label == NOTHING else self._candidates(entry)
        return found

    def _candidates(self, entry: TomlTable) -> list[Candidate]:
        """One for each combination of the settings that are lists."""
        if "method" not in entry:
            raise InputError("The key method is missing.")
        method = self._resolved(entry["method"])
        settings = {key: value for key, value in entry.items() if key != "method"}
        swept = {key: values for key, values in settings.items() if isinstance(values, list)}
        if not 0 < (count := math.prod(map(len, swept.values()))) <= _MOST_CANDIDATES:
            raise InputError(
                f"its lists make {count:,} combinations. A sweep has 1 to {_MOST_CANDIDATES:,}."
            )
        points = (dict(zip(swept, values, strict=True)) for values in product(*swept.values()))
        return [Candidate(point, _made(method, settings | point)) for point in points]

    def _resolved(self, method: Any) -> Any:
        """The class that `file.py:Class` names. Anything else stands for itself."""
        if not isinstance(method, str) or ":" not in method:
            return method
        file, name = method.rsplit(":", 1)
        check_file(path := self._path(file))
        try:
            defined = runpy.run_path(str(path.resolve()))
        except (Exception, SystemExit) as error:  # the user's own code
            raise InputError(f"{path} cannot be run: {type(error).__name__}: {error}") from error
        if not isinstance(defined.get(name), type):
            raise InputError(f"{path} has no class {name}.{did_you_mean(name, defined)}")
        return defined[name]

    def _path(self, given: Any) -> Path:
        if not isinstance(given, str | Path):
            raise InputError(f"{shown(given)} is not the name of a file.")
        return self._folder / given


def _made(method: Any, settings: TomlTable) -> Method:
    if isinstance(method, type) and not issubclass(method, Method):
        return PythonMethod(method, **settings)
    if isinstance(method, type):
        for key in settings.keys() - keys_of(method):
            raise InputError(unknown_key(key, keys_of(method)))
        return method(**settings)
    if isinstance(method, Method) and settings:
        raise InputError("a method object carries its own settings.")
    return make_method(method, **settings)


def _part(whole: Any, spec: type, **replaced: Any) -> TomlTable:
    return {key: getattr(whole, key) for key in keys_of(spec)} | replaced


def _ids(given: tuple[Any, ...], key: str) -> list[Any]:
    ids = [tuple(item) if isinstance(item, list) else item for item in given]
    for item in ids:
        parts = item if isinstance(item, tuple) else [item]
        if not all(isinstance(part, str | int) for part in parts):
            raise InputError(f"{key} holds {shown(item)}, which is not an id.")
    return ids


def _fixed_network(spec: MapSpec) -> Network:
    network = spec.source.network if isinstance(spec.source, World) else spec.source
    if not isinstance(network, Network):
        raise InputError("a file of costs or changes needs a map that is the same for every seed.")
    return network
