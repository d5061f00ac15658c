"""Small files that claim to be, or unpack to, something huge."""

import bz2
import gzip
import tracemalloc

import polars as pl
import pytest

import wayshift as ws

ENTITIES = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
LAUGHS = f'<!DOCTYPE x [<!ENTITY e0 "ha">{ENTITIES}]><ROOT a="&e9;"/>'
ROOTS = {"a.osm": "osm", "a.graphml": "graphml", "a.net.xml": "net"}
YAML = "image: a.pgm\nresolution: 1\norigin: [0, 0, 0]\nfree_thresh: 0.2\noccupied_thresh: 0.6\n"
CASES = {
    **{f"entities-{n}": (n, LAUGHS.replace("ROOT", root), "entities") for n, root in ROOTS.items()},
    **{f"deep-{n}": (n, f"<{root}>" + "<a>" * 10**5, "nesting") for n, root in ROOTS.items()},
    "map": ("a.map", "height 99999\nwidth 99999\nmap\n.\n", "limit"),
    "dimacs": ("a.gr", "p sp 99999999 1\na 1 2 3\n", "limit"),
    "image": ("a.yaml", YAML, "limit"),
    "aliases": ("a.yaml", "a: &a [1, 1]\nb: [*a, *a]\n", "aliases"),
    "deep-yaml": ("a.yaml", "[" * 10**6 + "]" * 10**6, "nesting"),
    "deep-yaml-blocks": ("a.yaml", "- " * 10**6 + "a", "nesting"),
    "long-yaml": ("a.yaml", YAML + "#" * 10**7, "10,000,000 characters"),
    "columns": ("a.csv", "a," * 10**5, "limit"),
}


@pytest.mark.parametrize(("name", "text", "message"), CASES.values(), ids=CASES)
def test_a_claim_past_a_limit_is_refused(write, name, text, message):
    write("a.pgm", "P5 11000 11000 255 ")
    with pytest.raises(ws.InputError, match=message):
        ws.read_network(write(name, text))


def test_a_tiny_parquet_file_of_very_many_rows_is_refused(tmp_path):
    rows = pl.LazyFrame().select(pl.repeat(1, 20_000_000, dtype=pl.Int8).alias("from"))
    rows.with_columns(to="from", cost="from").sink_parquet(tmp_path / "a.parquet")
    with pytest.raises(ws.InputError, match="unpacks to more than"):
        ws.read_network(tmp_path / "a.parquet")


def test_deep_geojson_is_refused_but_brackets_in_a_name_are_not_nesting(write):
    network = ws.Network.from_edges([0], [1], [1])
    with pytest.raises(ws.InputError, match="nesting"):
        ws.read_change(write("a.geojson", "[" * 10**5), network)
    text = '{"type": "Feature", "properties": {"edge": 0, "note": "\\"' + "[" * 99 + '"}}'
    assert ws.read_change(write("a.geojson", text), network).close_edges == (0,)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.map.gz", "a.osm.gz", "a_net.tntp.bz2"])
def test_a_decompression_bomb_is_refused_long_before_it_is_unpacked(write, name):
    compress = gzip.compress if name.endswith("gz") else bz2.compress
    path = write(name, compress(b" " * 2**22) * 200)
    tracemalloc.start()
    try:
        with pytest.raises(ws.InputError, match="unpacks to more than"):
            ws.read_network(path)
        assert tracemalloc.get_traced_memory()[1] < 2**27
    finally:
        tracemalloc.stop()
