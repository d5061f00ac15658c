"""Writing a matrix of costs: as an array, or as a table with a row for each pair."""

from pathlib import Path

import numpy as np
import polars as pl

from wayshift.core.arrays import Floats
from wayshift.core.files import check_suffix, replacing
from wayshift.reporting.export.sheets import inert

_CELLS = 1_000_000  # in each piece of a table


def check_matrix_name(path: Path) -> None:
    check_suffix(path, ".csv", ".parquet", ".npy")


def write_matrix(costs: Floats, origins: list[str], destinations: list[str], path: Path) -> None:
    """Where there is no route, an array holds inf and a table a blank."""
    check_matrix_name(path)
    suffix, step = path.suffix.lower(), max(_CELLS // len(destinations), 1)
    labels = [pl.DataFrame({"origin": origins}), pl.DataFrame({"destination": destinations})]
    starts, ends = map(inert, labels) if suffix == ".csv" else labels

    def piece(row: int) -> pl.LazyFrame:
        values = pl.Series("expected_cost", costs[row : row + step].ravel())
        pairs = (
            starts[row : row + step]
            .lazy()
            .join(ends.lazy(), how="cross", maintain_order="left_right")
        )
        return pairs.with_columns(pl.lit(values).replace(np.inf, None))

    with replacing(path) as stream:
        pieces = map(piece, range(0, len(origins), step))
        if suffix == ".npy":
            np.save(stream, costs, allow_pickle=False)
        elif suffix == ".parquet":
            pl.concat(pieces).sink_parquet(stream, metadata={"generator": "wayshift"})
        else:
            for at, part in enumerate(pieces):
                stream.write(part.collect().write_csv(include_header=not at).encode())
