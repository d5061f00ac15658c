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


@pytest.mark.parametrize("prefix", ["", "junction/é", "\U0001f6a6"])
def test_texts_that_their_first_bytes_nearly_tell_apart_are_sorted_whole(prefix):
    alike = ["", "é", "ê", "12345678", "12345678b", "12345678a", "7\0"]
    texts = [prefix + str(n) for n in (*np.random.default_rng(0).permutation(3000), *alike)]
    found, at = distinct.factorize(pl.Series(texts))
    assert found.to_list() == sorted(texts)
    assert found.gather(at).to_list() == texts


def test_one_text_is_numbered():
    found, at = distinct.factorize(pl.Series(["a", "a"]))
    assert (found.to_list(), at.tolist()) == (["a"], [0, 0])


def test_integers_are_numbered_as_numpy_numbers_them():
    numbers = np.random.default_rng(0).choice([-(2**63), -5, 0, 7, 10, 2**63 - 1], 200)
    found, at = distinct.factorize(pl.Series(numbers))
    expected = np.unique(numbers, return_inverse=True)
    assert (found.to_list(), at.tolist()) == tuple(each.tolist() for each in expected)
