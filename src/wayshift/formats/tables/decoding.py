"""Saying why a CSV or Parquet file cannot be decoded or parsed."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from wayshift.core.errors import InputError
from wayshift.formats.source import plain_name, read_bytes

NAME_ENCODING = "Name its encoding with --encoding (encoding= in Python), such as cp1252 or utf-16."


def is_parquet(path: Path) -> bool:
    return plain_name(path).endswith((".parquet", ".pq"))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Say in the user's terms why a table could not be decoded or parsed."""
    try:
        yield
    except UnicodeError as error:
        codec = getattr(error, "encoding", "utf-8")
        raise InputError(f"{path}: it is not {codec} text. {NAME_ENCODING}") from error
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise InputError(f"{path}: {str(error).split(';')[0]}. {NAME_ENCODING}") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).strip().split("\n")[0][:200]
        if is_parquet(path):
            raise InputError(f"{path}: it cannot be read as Parquet: {cause}.") from error
        if "utf-8" in cause.lower() or "utf8" in cause.lower():
            raise InputError(f"{path}: it is not utf-8 text. {NAME_ENCODING}") from error
        raise InputError(
            f"{path}{_open_quote(path) or f': it is not a table: {cause}.'}"
        ) from error


def _open_quote(path: Path) -> str | None:
    lines = enumerate(io.BytesIO(read_bytes(path)), 1)
    odd = next((number for number, line in lines if line.count(b'"') % 2), None)
    cause = 'a quote is not closed. Write a " inside a cell as "", and put the cell in quotes.'
    return f", line {odd}: {cause}" if odd else None
