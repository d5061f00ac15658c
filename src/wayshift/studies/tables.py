"""Building tables, and writing them as CSV, Markdown or LaTeX."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wayshift.core.files import replacing

if TYPE_CHECKING:
    import polars as pl

_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "{}$&#_%"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "≤": r"$\leq$",
        "\n": " ",
    }
)


def frame(blocks: Iterable[Mapping[str, Any]], whole: Sequence[str] = ()) -> "pl.DataFrame":
    """Blocks of columns, one under another. A lone value fills its column, and NaN is null."""
    import polars as pl

    parts = [pl.DataFrame(dict(block)) for block in blocks]
    if not parts:
        return pl.DataFrame()
    table = pl.concat(parts, how="diagonal_relaxed").fill_nan(None)
    return table.with_columns(pl.col(name).cast(pl.Int64, strict=False) for name in whole)


def write_csv(table: "pl.DataFrame", path: Path) -> None:
    with replacing(path) as stream:
        table.write_csv(stream)


def write_text(text: str, path: Path) -> None:
    with replacing(path) as stream:
        stream.write(f"{text}\n".encode())


def markdown(rows: Sequence[Mapping[str, Any]]) -> str:
    """A table that also reads well as plain text. A column that is empty throughout is left out."""
    names = filled_columns(rows)
    lines = [names, *([str(row[name]).replace("|", r"\|") for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def latex_float(caption: str, rows: Sequence[Mapping[str, str]], bold: str | None = None) -> str:
    """A floating table, shrunk if it is wider than the page."""
    top = r"\begin{table*}", r"\centering\footnotesize", rf"\caption{{{latex_text(caption)}}}"
    fitted = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    return "\n".join([*top, fitted, latex(rows, bold) + "}", r"\end{table*}"])


def latex(rows: Sequence[Mapping[str, str]], bold: str | None = None) -> str:
    """A booktabs tabular, without empty columns. The row whose first cell is `bold` is bold."""

    def line(cells: Sequence[str]) -> str:
        # The braces keep a leading [ or * from being read as an argument of the line break above.
        first = rf"\textbf{{{latex_text(cells[0])}}}" if cells[0] == bold else None
        figures = (re.sub(r"(?<![\w.])-(?=\d)", "$-$", latex_text(cell)) for cell in cells[1:])
        return " & ".join([first or f"{{{latex_text(cells[0])}}}", *figures]) + r" \\"

    names = filled_columns(rows)
    top = [rf"\begin{{tabular}}{{l{'r' * (len(names) - 1)}}}", r"\toprule", line(names)]
    body = [line([row[name] for name in names]) for row in rows]
    return "\n".join([*top, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it is."""
    return text.translate(_LATEX)


def filled_columns(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    return [name for name in rows[0] if any(row[name] != "" for row in rows)]


def number(value: float | None, infinite: str = "inf") -> str:
    """Three digits that count, or all the whole ones; nothing if it is not defined."""
    if value is None or np.isnan(value):
        return ""
    if np.isinf(value):
        return infinite
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 9) + 0.0:.3g}"


def interval(value: Any, low: Any, high: Any, infinite: str = "inf") -> str:
    """`value [low, high]`, or the value alone if the interval says no more."""
    middle, *ends = (number(each, infinite) for each in (value, low, high))
    return middle if not ends[0] or ends[0] == ends[1] else f"{middle} [{', '.join(ends)}]"


def shown_rows(table: "pl.DataFrame") -> list[dict[str, str]]:
    """The rows as text, with each column `x` joined to its `x_low` and `x_high`."""
    names = [name for name in table.columns if not name.endswith(("_low", "_high"))]
    return [
        {
            name: row[name]
            if isinstance(row[name], str)
            else interval(row[name], row.get(f"{name}_low"), row.get(f"{name}_high"))
            for name in names
        }
        for row in table.iter_rows(named=True)
    ]
