"""Writing tables of trips with their predictions."""

from pathlib import Path

import polars as pl

from wayshift.core.files import check_suffix, replacing
from wayshift.reporting.export.sheets import inert


def check_predictions_name(path: Path) -> None:
    check_suffix(path, ".csv", ".parquet")


def write_predictions(tables: list[pl.DataFrame], found: list[pl.DataFrame], path: Path) -> None:
    """Each table's own columns come first. One that is named like ours gets `_given` added."""
    parts = [
        table.rename({name: f"{name}_given" for name in ours.columns}, strict=False).hstack(ours)
        for table, ours in zip(tables, found, strict=True)
    ]
    rows = pl.concat(parts, how="diagonal_relaxed")
    with replacing(path) as stream:
        if path.suffix.lower() == ".parquet":
            rows.write_parquet(stream, metadata={"generator": "wayshift"})
        else:
            flat = pl.selectors.list().cast(pl.List(pl.String)).list.join(" ")
            inert(rows.with_columns(flat, pl.col(found[0].columns).round_sig_figs(5))).write_csv(
                stream
            )
