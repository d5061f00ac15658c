import numpy as np
import polars as pl
import pytest

from wayshift.formats.tables import distinct


@pytest.mark.parametrize("kept", [2**64 - 1, 3, 0], ids=["whole", "colliding", "equal"])
def test_texts_are_numbered_in_sorted_order_even_where_hashes_collide(monkeypatch, kept):
    hashes = distinct._hashes
    monkeypatch.setattr(distinct, "_hashes", lambda values: hashes(values) & np.uint64(kept))
    monkeypatch.setattr(distinct, "_SLICE", 64)
    words = [f"{stem}{n}" for stem in ("", "é", "Z", "a long junction name ") for n in range(40)]
    texts = np.random.default_rng(0).choice(words, 500).tolist()
    found, at = distinct.factorize(pl.Series(texts))
    assert found.to_list() == sorted(set(texts))
    assert found.gather(at).to_list() == texts
    assert not distinct.has_repeats(pl.Series(words))
    assert distinct.has_repeats(pl.Series([*words, "Z7"]))
