"""Damaged files: every reader gives a usable result or an InputError, and nothing else."""

import gzip
import random
import re
from contextlib import suppress

import numpy as np
import osmium
import polars as pl
import pytest
from PIL import Image

import wayshift as ws

ROUNDS = 40
TEXTS = {
    "a.map": "type octile\nheight 2\nwidth 3\nmap\n..@\n.T.\n",
    "a.txt": "#.G\n...\n",
    "edges.csv": 'Roads\nid;from;to;cost;name;way\n1;1;2;1,5;"A; b";7\n2;2;3;2;;[8, 9]\n',
    "nodes.csv": "id,lon,lat\n1,4.001,52.001\n2,4.002,52.001\n3,4.002,52.002\n",
    "link.csv": "link_id,from_node_id,to_node_id,directed,length,free_speed,allowed_uses,geometry\n"
    '1,1,2,0,1,30,all,"LINESTRING (0 0, 1 1)"\n2,2,3,1,2,30,auto,\n',
    "node.csv": "node_id,x_coord,y_coord\n1,500000,10\n2,500010,20\n3,500020,10\n",
    "config.csv": "long_length,speed,crs\nmile,mph,32619\n",
    "movement.csv": "node_id,ib_link_id,ob_link_id\n2,1,2\n",
    "a_net.tntp": "<FIRST THRU NODE> 2\n<NUMBER OF LINKS> 2\n~\ta\tb\tc\td\te\t;\n"
    "\t1\t2\t9\t7\t1\t;\n\t2\t3\t9\t7\t2\t;\n",
    "a_node.tntp": "node x y\n1 0 0\n2 1 0\n3 1 1\n",
    "a_flow.tntp": "From To Volume Cost\n1 2 5 1.5\n2 3 5 2\n",
    "a.gr": "c x\np sp 3 2\na 1 2 5\na 2 3 1\n",
    "a.co": "v 1 -75000000 39000000\nv 2 -75000100 39000000\nv 3 -75000100 39000100\n",
    "a.graphml": """<graphml><key id="l" for="edge" attr.name="length"><default>2</default></key>
<graph edgedefault="undirected"><data key="crs">epsg:4326</data>
<node id="1"><data key="x">4</data><data key="y">52</data></node>
<node id="2"><data key="x">4.1</data><data key="y">52</data></node>
<edge id="e" source="1" target="2"><data key="l">5</data><data key="highway">primary</data>
<data key="speed_kph">30</data><data key="osmid">[1, 2]</data><data key="name">['A', 'B']</data>
<data key="geometry">LINESTRING (4 52, 4.1 52)</data></edge>
</graph></graphml>""",
    "a.net.xml": """<net><location netOffset="-500000,-5000" projParameter="+proj=utm +zone=32"/>
<edge id="ab" from="a" to="b" shape="0,0 5,1 9,0"><lane index="0" speed="10" length="9"/></edge>
<edge id="ba" from="b" to="a"><lane index="0" disallow="bus" speed="10" length="9"/></edge>
<junction id="a" x="0" y="0"/><junction id="b" x="9" y="0"/>
<connection from="ab" to="ba" fromLane="0" toLane="0"/></net>""",
    "a.osm": """<?xml version="1.0" encoding="UTF-8"?><osm version="0.6">
<node id="1" lon="0" lat="0"/><node id="2" lon="0.001" lat="0"/><node id="3" lon="0.002" lat="0"/>
<node id="4" lon="0.002" lat="0.001"><tag k="barrier" v="bollard"/></node>
<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/><tag k="maxspeed" v="5"/></way>
<way id="2"><nd ref="2"/><nd ref="3"/><tag k="highway" v="primary"/></way>
<way id="3"><nd ref="3"/><nd ref="4"/><tag k="highway" v="primary"/></way>
<relation id="1"><member type="way" ref="1" role="from"/><member type="way" ref="2" role="via"/>
<member type="way" ref="3" role="to"/><tag k="type" v="restriction"/>
<tag k="restriction" v="only_left_turn"/></relation></osm>""",
    "a.yaml": "image: a.pgm\nresolution: 0.5\norigin: [1, 2, 0.1]\nnegate: 0\nmode: scale\n"
    "occupied_thresh: 0.65\nfree_thresh: 0.1\n",
    "costs.csv": "edge,from,to,cost\n1,1,2,4\n2,2,3,5.5\n",
    "change.csv": "action,edge,from,to,node,way,street,lat,lon,cost\nclose,1,,,,,,,,\n"
    "open,,2,3,,,,,,\ncost,,,,2,,,,,3\nclose,,,,,7,,,,\nclose,,,,,,,52.001,4.001,\n",
    "change.geojson": '{"type": "FeatureCollection", "features": [{"type": "Feature", '
    '"properties": {"factor": 2}, "geometry": {"type": "Polygon", "coordinates": '
    '[[[4, 52], [5, 52], [4, 53]]]}}, {"type": "Feature", "properties": {"edge": 1}}, '
    '{"type": "Point", "coordinates": [4.001, 52.001]}]}',
}
# The file to damage, then the network to read, then a reader to give the file to.
CASES = [
    *((name, name, None) for name in ("a.map", "a.txt", "edges.csv", "link.csv", "a_net.tntp")),
    *((name, name, None) for name in ("a.gr", "a.graphml", "a.net.xml", "a.osm", "a.yaml")),
    *((name, name, None) for name in ("a.osm.pbf", "e.parquet", "b.gr.gz")),
    *((name, "link.csv", None) for name in ("node.csv", "config.csv", "movement.csv")),
    ("nodes.csv", "edges.csv", None),
    ("a_node.tntp", "a_net.tntp", None),
    ("a.co", "a.gr", None),
    ("a.pgm", "a.yaml", None),
    ("b.png", "b.yaml", None),
    ("b.yaml", "a.yaml", ws.read_change),
    ("a_flow.tntp", "a_net.tntp", ws.read_costs),
    ("costs.csv", "edges.csv", ws.read_costs),
    ("change.csv", "edges.csv", ws.read_change),
    ("change.geojson", "edges.csv", ws.read_change),
]
ODD = [b"", b"0", b"-1", b"1", b"2", b"nan", b"inf", b"1e308", b"1e-320", b"9" * 19, b"9" * 400]
ODD += [b"x", b"[]", b"{}", b"null", b"true", b'"', b"\0", b"\xff", b"\n", b",", "٣".encode()]


def write_samples(folder):
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    Image.fromarray(np.array([[255, 254, 254], [0, 255, 255]], np.uint8)).save(folder / "a.pgm")
    Image.new("RGB", (3, 2), "grey").save(folder / "b.png")
    with Image.open(folder / "b.png") as image:
        image.putpixel((0, 0), (255, 255, 255))
        image.save(folder / "b.png")
    (folder / "b.yaml").write_text(TEXTS["a.yaml"].replace("a.pgm", "b.png"))
    (folder / "b.gr.gz").write_bytes(gzip.compress(TEXTS["a.gr"].encode(), mtime=0))
    edges = pl.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "cost": [1.5, 2.0]})
    edges.write_parquet(folder / "e.parquet", compression="uncompressed")
    pbf = osmium.io.File(str(folder / "a.osm.pbf"), "pbf,pbf_compression=none")
    with osmium.SimpleWriter(pbf) as writer:
        osmium.apply(folder / "a.osm", writer)


def mutated(data, choose):
    for _ in range(choose.choice([1, 1, 2, 4])):
        at, kind = choose.randrange(len(data) + 1), choose.randrange(8)
        words = list(re.finditer(rb"[\w.-]+|\[[^\[\]]*\]" if kind else rb".+\n?", data))
        if kind < 4 and words:  # a word becomes an odd value; a line goes or is doubled
            word = choose.choice(words)
            new = choose.choice(ODD if kind else [b"", word[0] * 2])
            data = data[: word.start()] + new + data[word.end() :]
        elif kind < 6:
            data = data[:at] + choose.randbytes(1) + data[at + 1 :]
        elif kind == 6:
            data = data[:at] + choose.choice(ODD) + data[at + choose.randrange(9) :]
        else:
            data = data[:at]
    return data


def use(folder, damaged, name, reader):
    network = ws.read_network(folder / name)
    result = reader and reader(folder / damaged, network)
    if isinstance(result, ws.Change):
        network = network.apply(result)
    # Kernels check no bounds, so this is what they must be able to rely on.
    assert np.concatenate([network.tail, network.head]).max(initial=0) < len(network.nodes)
    assert (network.head[network.banned[:, 0]] == network.tail[network.banned[:, 1]]).all()
    assert all(len(detail) == len(network.edges) for detail in network.details.values())
    assert np.isfinite(network.costs).all()
    with suppress(ws.InputError):
        ws.find_place(network, "52.0,4.0")


@pytest.mark.parametrize(("damaged", "name", "reader"), CASES)
def test_a_damaged_file_gives_only_a_clear_error(tmp_path, damaged, name, reader):
    write_samples(tmp_path)
    use(tmp_path, damaged, name, reader)
    sound, choose = (tmp_path / damaged).read_bytes(), random.Random(damaged)
    for _ in range(ROUNDS):
        (tmp_path / damaged).write_bytes(mutated(sound, choose))
        with suppress(ws.InputError):
            use(tmp_path, damaged, name, reader)
