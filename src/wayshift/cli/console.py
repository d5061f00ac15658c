"""Printing. Names from users' files are shown as text, never obeyed as markup or escape codes."""

import json
import math
import sys
from collections.abc import Mapping
from typing import Any, TextIO

_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"
}


def say(text: object) -> None:
    """A result, on stdout."""
    _write(text, sys.stdout)


def note(text: object) -> None:
    """A remark, on stderr. An empty one is not printed."""
    if text:
        _write(text, sys.stderr)


def say_rows(rows: Mapping[str, object]) -> None:
    """Labelled results in two columns, leaving out the empty ones."""
    shown = {f"{label}:": text for label, text in rows.items() if text}
    width = max(map(len, shown), default=0)
    say("\n".join(f"{label:<{width}} {text}" for label, text in shown.items()))


def say_json(value: Any) -> None:
    """Strict JSON, in which a number that is not finite becomes null."""
    print(json.dumps(_finite(value), default=lambda number: number.item()))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write(text: object, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    plain = str(text).translate(_CONTROLS).encode(encoding, "backslashreplace").decode(encoding)
    print(plain, file=stream)
