"""The one reader of CSV and Parquet tables.

    table = open_table(path, {"edge": Column(names.EDGE), "cost": Column(names.COST)})
    rows = load_rows(table)    # in memory, with casts whose errors name the line
    table.scan()               # or lazily, for files too long to hold

Every cell is read as text and cast on purpose, since a guessed type turns the id 007 into 7.
"""

import codecs
from pathlib import Path

import polars as pl

from wayshift.core.errors import InputError
from wayshift.core.files import PathLike
from wayshift.core.remarks import remark
from wayshift.formats.source import check_file, chunks, is_compressed, naming, read_bytes, shown
from wayshift.formats.tables.decoding import NAME_ENCODING, is_parquet, reading
from wayshift.formats.tables.header import Columns, Header, Needs, find_header, match_titles
from wayshift.formats.tables.table import LINE, RAGGED, SAMPLE_ROWS, Table


def open_table(
    path: PathLike,
    columns: Columns,
    needs: Needs | None = None,
    *,
    encoding: str | None = None,
    quiet: bool = False,
) -> Table:
    """Find `columns` in a CSV or Parquet file.

    `needs` lists sets of keys, of which the table must have one in full; by default, all keys.
    It remarks on the columns that it found, unless `quiet` leaves that to the caller.
    """
    path, needs = Path(path), needs or [list(columns)]
    check_file(path)
    with naming(path), reading(path):
        if is_parquet(path):
            table = _open_parquet(path, columns, needs)
        else:
            table = _open_csv(path, columns, needs, encoding)
    if not quiet:
        remark(f"{path.name}: {table.header.describe()}")
    return table


def _open_parquet(path: Path, columns: Columns, needs: Needs) -> Table:
    source = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
    header = match_titles(source.collect_schema().names(), columns, needs)
    if source.select(pl.len()).collect().item() > (allowed := check_file(path) // 4):
        raise InputError(f"it unpacks to more than {allowed:,} rows, the limit for its size.")
    ours = source.select(pl.nth(at).alias(key) for key, at in header.places.items())
    raw = ours.with_row_index(LINE, 1).with_columns(**{RAGGED: pl.lit(False)})
    return Table(path, header, raw, source)


def _open_csv(path: Path, columns: Columns, needs: Needs, encoding: str | None) -> Table:
    source: Path | bytes = path.resolve()
    if encoding is not None:
        source = read_bytes(path).decode(encoding).encode()
    elif is_compressed(path):
        source = read_bytes(path)
    start = source[: 2**20] if isinstance(source, bytes) else next(chunks(path), b"")
    text = codecs.getincrementaldecoder("utf-8-sig")().decode(start)
    if "\0" in text:
        raise InputError(f"it holds NUL bytes, so it is not text or is UTF-16. {NAME_ENCODING}")
    newline = "\r" if "\r" in text and "\n" not in text else "\n"
    lines = text.split(newline, SAMPLE_ROWS)[:SAMPLE_ROWS]
    header = find_header([line.rstrip("\r") for line in lines], columns, needs)
    width = len(header.titles)
    rows = pl.scan_csv(
        source,
        has_header=False,
        separator=header.separator,
        eol_char=newline,
        skip_lines=header.skip,
        schema={f"column_{at + 1}": pl.String for at in range(width + 1)},
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
        glob=False,
    )
    _refuse_namesakes(rows, header, columns)
    ours = rows.select(
        *(pl.nth(at).alias(key) for key, at in header.places.items()),
        pl.nth(width).str.contains(r"\S").fill_null(False).alias(RAGGED),
    )
    whole = rows.select(pl.nth(range(width)))
    return Table(path, header, ours.with_row_index(LINE, header.skip + 1), whole)


def _refuse_namesakes(rows: pl.LazyFrame, header: Header, columns: Columns) -> None:
    """One of our columns may be there twice only if both say the same."""
    for key, at in header.places.items():
        title = header.titles[at]
        if columns[key].number is not None or header.titles.count(title) == 1:
            continue
        same = [pl.nth(i).str.strip_chars() for i, t in enumerate(header.titles) if t == title]
        apart = pl.any_horizontal(cell.ne_missing(same[0]) for cell in same[1:])
        marked = rows.select(apart.alias("apart")).with_row_index(LINE, header.skip + 1)
        if len(first := marked.filter("apart").head(1).collect(engine="streaming")):
            raise InputError(
                f"two columns are named {shown(title)}, and they differ on line "
                f"{first[LINE][0]}. Rename one."
            )
