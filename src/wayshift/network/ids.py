"""Users' names for nodes and edges, held in one array each."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayshift.core.arrays import Ints
from wayshift.core.errors import InputError, did_you_mean

Id = Any  # an int, a str, or a tuple of ints such as the cell (x, y)
TEXT = np.dtypes.StringDType()

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_TUPLE = re.compile(r"[(\[]?\s*(-?[0-9]{1,10}(?:\s*,\s*-?[0-9]{1,10})+)\s*[)\]]?")


def spell(value: Id) -> str:
    """An id as it is typed on the command line: a cell is `x,y`."""
    if isinstance(value, tuple | list | np.ndarray):
        return ",".join(map(spell, value))
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value)


@dataclass(frozen=True, eq=False)
class Ids:
    """A column of ids: int64 of shape (n,), text of shape (n,), or int32 tuples of shape (n, k).

    Lookups go by spelling, so `7` finds `"7"` and `"3,4"` finds `(3, 4)`, but `"007"` is not `7`.
    """

    values: NDArray[Any]

    @classmethod
    def of(cls, values: Iterable[Id]) -> "Ids":
        """Keep integers and tuples of integers as they are; anything else becomes text."""
        if isinstance(values, Ids):
            return values
        items = np.asarray(values) if hasattr(values, "__array__") else list(values)
        if isinstance(items, np.ndarray) and items.dtype.kind in "UT" and items.ndim == 1:
            return cls(items.astype(TEXT))
        if isinstance(items, list) and set(map(type, items)) == {str}:
            return cls(np.array(items, TEXT))
        array = _whole_numbers(items)
        if array is None:
            return cls(np.array([spell(item) for item in items], TEXT))
        return cls(array.astype(np.int64 if array.ndim == 1 else np.int32))

    @classmethod
    def numbered(cls, count: int) -> "Ids":
        return cls(np.arange(count))

    @cached_property
    def kind(self) -> str:
        if self.values.ndim == 2:
            return "tuple"
        return "int" if self.values.dtype.kind == "i" else "text"

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: int) -> Id:
        value = self.values[index : index + 1].tolist()[0]
        return tuple(value) if isinstance(value, list) else value

    def __iter__(self) -> Iterator[Id]:
        return iter(self.tolist())

    def take(self, indices: Any) -> "Ids":
        return Ids(self.values[indices])

    def tolist(self) -> list[Id]:
        """The ids as Python values."""
        if self.kind == "tuple":
            return list(zip(*self.values.T.tolist(), strict=True))
        return self.values.tolist()

    def text(self) -> NDArray[Any]:
        """The ids as they are typed."""
        columns = np.atleast_2d(self.values.T).astype(TEXT)
        text = columns[0]
        for column in columns[1:]:
            text = text + "," + column
        return text

    def concat(self, other: "Ids") -> "Ids":
        if not len(other) or not len(self):
            return self if len(self) else other
        if self._is_like(other):
            both = np.concatenate([self.values, other.values])
            if self.kind != "tuple" or _packable(both):
                return Ids(both)
        return Ids(np.concatenate([self.text(), other.text()]))

    def distinct(self) -> tuple["Ids", Ints]:
        """The distinct ids in sorted order, and where each of ours stands among them."""
        _, first, inverse = np.unique(self._keys, return_index=True, return_inverse=True)
        return self.take(first), inverse

    def repeated(self) -> int:
        """The position of the first id that repeats an earlier one, or -1."""
        if self.kind == "text" and len(set(self.values.tolist())) == len(self):
            return -1
        order = np.argsort(self._keys, kind="stable")
        again = order[1:][self._keys[order[1:]] == self._keys[order[:-1]]]
        return int(again.min()) if len(again) else -1

    def find(self, value: Id) -> int:
        """The position of one id, or -1."""
        if type(value) is int and (run := self._run):
            return value - run.start if value in run else -1
        if self.kind == "text":
            return self._positions.get(spell(value), -1)
        key = self._key(value)
        if key is None:
            return -1
        keys, order = self._sorted
        at = int(keys.searchsorted(key))
        if at == len(keys) or keys[at] != key:
            return -1
        return at if order is None else int(order[at])

    def locate(self, values: Iterable[Id]) -> Ints:
        """The position of each of many ids, or -1."""
        others = Ids.of(values)
        if self.kind == "text":
            texts = (others.values if others.kind == "text" else others.text()).tolist()
            return np.fromiter(map(self._positions.get, texts, repeat(-1)), np.int64, len(texts))
        if not self._is_like(others) or not len(self):
            return np.fromiter(map(self.find, others.tolist()), np.int64, len(others))
        if run := self._run:
            known = (others.values >= run[0]) & (others.values <= run[-1])
            return np.where(known, others.values - run.start, -1)
        keys, order = self._sorted
        wanted = self._pack(others.values)
        at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        return np.where(keys[at] == wanted, at if order is None else order[at].astype(int), -1)

    def index(self, value: Id, what: str) -> int:
        """The position of one id. `what` names its kind in the error for an unknown one."""
        at = self.find(value)
        if at < 0:
            raise InputError(f"There is no {what} {spell(value)}.{self.suggestion(value)}")
        return at

    def suggestion(self, value: Id) -> str:
        """A sentence that names the ids nearest to an unknown one."""
        point = self.parse(value)
        if point is None or not len(self):
            return did_you_mean(spell(value), self.take(slice(50_000)).text().tolist())
        distance = np.abs(np.atleast_2d(self.values.T).T - np.array(point, float)).sum(axis=1)
        near = self.take(np.argsort(distance, kind="stable")[:3])
        return f" Did you mean {' or '.join(near.text().tolist())}?"

    def _is_like(self, other: "Ids") -> bool:
        return self.kind == other.kind and self.values.shape[1:] == other.values.shape[1:]

    def parse(self, value: Id) -> tuple[int, ...] | None:
        """`value` as integers, if our ids are numeric and it has their form."""
        if self.kind == "int":
            if type(value) is not int and not _INTEGER.fullmatch(value := spell(value)):
                return None
            return (int(value),) if -(2**63) <= int(value) < 2**63 else None
        if type(value) is tuple and all(type(number) is int for number in value):
            return value if (len(value),) == self.values.shape[1:] else None
        match = _TUPLE.fullmatch(spell(value).strip()) if self.kind == "tuple" else None
        numbers = tuple(map(int, match[1].split(","))) if match else ()
        return numbers if (len(numbers),) == self.values.shape[1:] else None

    def _key(self, value: Id) -> int | None:
        numbers = self.parse(value)
        if numbers is None or self.kind == "int":
            return numbers[0] if numbers else None
        key = 0
        for number, (low, size) in zip(numbers[::-1], self._box[::-1], strict=True):
            if not 0 <= number - low < size:
                return None
            key = key * size + number - low
        return key

    @cached_property
    def _run(self) -> range | None:
        """The ids, if they count up by one. Most edge ids do, and then need no search."""
        if self.kind != "int" or not len(self):
            return None
        start, stop = self.values.item(0), self.values.item(-1) + 1
        return range(start, stop) if stop - start == len(self) and self._sorted[1] is None else None

    @cached_property
    def _box(self) -> list[tuple[int, int]]:
        return _box_of(self.values)

    def _pack(self, values: NDArray[Any]) -> NDArray[Any]:
        """One sortable key an id. Tuples sort by their last place first: cells go row by row."""
        if self.kind != "tuple":
            return values
        keys, inside = np.zeros(len(values), np.int64), np.ones(len(values), bool)
        for column, (low, size) in zip(values.T[::-1], self._box[::-1], strict=True):
            inside &= (column >= low) & (column < low + size)
            keys = keys * size + (column.astype(np.int64) - low)
        return np.where(inside, keys, -1)

    @cached_property
    def _keys(self) -> NDArray[Any]:
        """An integer for each id, in their order. NumPy's own sort of text arrays can crash."""
        if self.kind != "text":
            return self._pack(self.values)
        texts = self.values.tolist()
        rank = {text: at for at, text in enumerate(sorted(dict.fromkeys(texts)))}
        return np.fromiter(map(rank.__getitem__, texts), np.int64, len(texts))

    @cached_property
    def _sorted(self) -> tuple[NDArray[Any], Ints | None]:
        if np.all(self._keys[1:] > self._keys[:-1]):
            return self._keys, None
        order = np.argsort(self._keys).astype(np.uint32)
        return self._keys[order], order

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {text: at for at, text in enumerate(self.values.tolist())}


def positions(ids: Ids, wanted: Iterable[Id], what: str) -> Ints:
    """The position of each wanted id, or an error that names the first unknown one."""
    column = Ids.of(wanted)
    at = ids.locate(column)
    if len(at) and at.min() < 0:
        ids.index(column[int(at.argmin())], what)
    return at


def _whole_numbers(items: Any) -> NDArray[Any] | None:
    """`items` as an array, if they are all integers or all tuples of integers that fit."""
    try:
        array = np.asarray(items.tolist() if getattr(items, "dtype", None) == "O" else items)
    except ValueError:
        return None
    if array.dtype.kind not in "iuf" or array.ndim > 2:
        return None
    bound = 2**30 if array.ndim == 2 else 2**53 if array.dtype.kind == "f" else 2**63
    if array.size and not -bound <= array.min().item() <= array.max().item() < bound:
        return None
    if array.ndim == 2 and not _packable(array):
        return None
    return array if array.dtype.kind != "f" or np.all(array % 1 == 0) else None


def _box_of(tuples: NDArray[Any]) -> list[tuple[int, int]]:
    """The lowest value and the extent of each place in the tuples."""
    bounds = ((int(column.min(initial=0)), int(column.max(initial=0))) for column in tuples.T)
    return [(low, high - low + 1) for low, high in bounds]


def _packable(tuples: NDArray[Any]) -> bool:
    """Whether each tuple can have an int64 of its own to be looked up by."""
    return tuples.shape[1] > 1 and math.prod(size for _, size in _box_of(tuples)) < 2**63
