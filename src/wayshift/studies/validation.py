"""Checking the tables of a study against annotated dataclasses, with pydantic."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, Strict, TypeAdapter, ValidationError

from wayshift.core.errors import InputError, did_you_mean
from wayshift.formats.source import shown

Spec = TypeVar("Spec")

_PLAIN = BeforeValidator(lambda value: value.item() if isinstance(value, np.generic) else value)
Whole = Annotated[int, Strict(), _PLAIN]
Number = Annotated[float, Strict(), Field(allow_inf_nan=False), _PLAIN]
Flag = Annotated[bool, Strict()]

# Pydantic's words for these kinds of error are Python's, and ours are TOML's.
_EXPECTED = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "dict_type": "a table",
    "dataclass_type": "a table",
    "list_type": "a list",
    "tuple_type": "a list",
}


class StrictSpec:
    """The base of a dataclass whose fields are the keys of a table. No other key is allowed."""

    __pydantic_config__ = ConfigDict(extra="forbid", arbitrary_types_allowed=True)


def validated(spec: type[Spec], table: Any) -> Spec:
    """`spec` made from a table, or an error that names the first key at fault."""
    kind: type = spec
    try:
        return _adapter(kind).validate_python(dict(table) if isinstance(table, Mapping) else table)
    except ValidationError as error:
        faults = error.errors()
    unknown = (fault for fault in faults if fault["type"] == "unexpected_keyword_argument")
    raise InputError(_explained(next(unknown, faults[0]), keys_of(spec)))


def keys_of(spec: type) -> list[str]:
    return [field.name for field in fields(spec)]


def unknown_key(key: str, known: list[str]) -> str:
    hint = did_you_mean(key, known) or f" The keys are: {', '.join(known)}."
    return f"There is no key {shown(key)}.{hint}"


@cache
def _adapter(spec: type) -> TypeAdapter[Any]:
    return TypeAdapter(spec)


def _explained(fault: Mapping[str, Any], known: list[str]) -> str:
    (key, *within), kind, value = fault["loc"] or ("it",), fault["type"], fault["input"]
    if kind == "value_error":
        return str(fault["ctx"]["error"])
    if kind == "unexpected_keyword_argument":
        return unknown_key(str(key), known)
    if kind == "missing":
        return f"{key} has too few items." if within else f"The key {key} is missing."
    subject = f"each of {key}" if any(isinstance(part, int) for part in within) else key
    rule = f"be {_EXPECTED[kind]}" if kind in _EXPECTED else fault["msg"].split("should ")[-1]
    hint = ""
    if kind == "literal_error":
        hint = did_you_mean(str(value), fault["ctx"]["expected"].split("'")[1::2])
    if kind in ("too_long", "too_short"):
        return f"{subject} must {rule.split(' after validation')[0]}."
    return f"{subject} must {rule}, not {_spelt(value)}.{hint}"


def _spelt(value: Any) -> str:
    """Only text is quoted, so that 3 and "3" can be told apart."""
    return shown(value) if isinstance(value, str) else shown(value)[1:-1]
