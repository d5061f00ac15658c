"""Whatever is done to a model file, the commands give a result or a clear error."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import wayshift as ws

ODD = [None, True, -1, 0, 1, 3, 2**31, 2**70, 0.5, -0.5, 1e308, float("nan"), "", "x", "\ud800"]
ODD += [[], [0], [0, 0], [1, 2**40], ["a"], [[]], {}, {"a": 1}]
KINDS = {
    "town": ("learn town/edges.csv --goal d --noise 0.2", "a", "--close-node c"),
    "room": ("learn room.txt --slip 0.2 --moves 8 --method init", "0,0", "--open-node 2,0"),
    "timed": ("learn town/edges.csv --goal d --trips trips.csv", "a --depart 08:15", "--goal c"),
    "turns": ("", "a", "--close-edge 2"),
    "lake": ("learn gym:FrozenLake-v1 --compiled", "0", "--network gym:FrozenLake-v1 --compiled"),
}


def make(wayshift, kind):
    if kind == "turns":
        network = ws.Network.from_edges("abbec", "bceca", [1, 0, 2, 2, 0], banned_turns=[(0, 1)])
        ws.solve(network, "c").save("whole.npz")
    else:
        wayshift(*KINDS[kind][0].split(), "--steps", 2000, "-o", "whole.npz")
    with np.load("whole.npz") as archive:
        return dict(archive)


def use(wayshift, kind, status=None):
    """Runs each command that reads a model, and returns whether the file loaded."""
    _, origin, change = KINDS[kind]
    if wayshift("info", "bad.npz", status=status).status == 2:
        return False
    for line in (
        f"route bad.npz --from {origin}",
        "export bad.npz -o out.geojson",
        "export bad.npz --what costs -o out.csv",
        f"adapt bad.npz {change} --steps 300 -o out.npz",
        f"adapt bad.npz {change} --method copy --steps 300 -o out.npz",
    ):
        assert wayshift(*line.split(), status=status).status in (0, 1, 2)
    return True


def mutated_array(rng, array):
    array, trick = np.atleast_1d(array.copy()), rng.integers(10)
    if trick == 0:
        return [array[:-1], array[:0], np.concatenate([array, array]), array[None]][rng.integers(4)]
    if trick == 1 or not array.size:
        return np.zeros(array.shape, rng.choice(["i8", "u4", "f4", ">f8", "U1", "?"]))
    part = array[rng.choice(array.dtype.names)] if array.dtype.names else array
    if trick == 2:
        rng.shuffle(array)
    elif trick == 3 or part.dtype.kind == "b":
        part.view(np.uint8 if part.dtype.kind == "b" else part.dtype).flat[
            rng.integers(part.size)
        ] = rng.integers(4)
    else:
        if part.dtype.kind == "f":
            odd = [np.nan, np.inf, -np.inf, np.finfo(part.dtype).max, 1e15, 1e-30, -1, 0]
        else:
            odd = [0, np.iinfo(part.dtype).min, np.iinfo(part.dtype).max, *rng.choice(part.flat, 3)]
        where = slice(None) if trick == 4 else rng.integers(part.size)
        part.flat[where] = odd[rng.integers(len(odd))]
    return array


def mutate_value(rng, holder):
    keys = list(holder) if isinstance(holder, dict) else range(len(holder))
    key = keys[rng.integers(len(keys))]
    if holder[key] and isinstance(holder[key], dict | list) and rng.random() < 0.8:
        mutate_value(rng, holder[key])
    elif rng.random() < 0.1:
        del holder[key]
    else:
        holder[key] = ODD[rng.integers(len(ODD))]


def write(arrays, header=None):
    text = {} if header is None else {"header": np.frombuffer(json.dumps(header).encode(), "u1")}
    np.savez("bad.npz", **arrays | text)


def mutate(rng, arrays):
    """Writes a well-formed archive with one part changed, and returns that part's name."""
    name = "header" if rng.random() < 0.35 else rng.choice([k for k in arrays if k != "header"])
    if name == "header":
        header = json.loads(arrays["header"].tobytes())
        mutate_value(rng, header)
        write(arrays, header)
    else:
        write(arrays | {name: mutated_array(rng, arrays[name])})
    return name


@pytest.mark.parametrize("kind", KINDS)
def test_mutated_parts_are_refused_or_harmless(wayshift, trips, room, kind):
    arrays, loaded = make(wayshift, kind), []
    for seed in range(15):
        print(seed, mutate(np.random.default_rng(seed), arrays))
        loaded.append(use(wayshift, kind))
    assert any(loaded) and not all(loaded)


def test_mutated_bytes_never_load_as_another_model(model):
    whole, rng = Path(model).read_bytes(), np.random.default_rng(0)
    refused = 0
    for _ in range(150):
        damaged = bytearray(whole[: rng.integers(len(whole))] if rng.random() < 0.1 else whole)
        for at in rng.integers(len(whole), size=2):
            damaged[at : at + 1] = rng.bytes(1)
        Path("bad.npz").write_bytes(damaged)
        try:
            assert ws.load("bad.npz").route("a") == ws.load(model).route("a")
        except ws.InputError as error:
            refused += str(error).startswith("bad.npz: ")
    assert refused > 100


def test_foreign_newer_and_pickled_files_are_told_apart(wayshift, town):
    def complaint():
        return wayshift("route", "bad.npz", "--from", "a", status=2).err

    arrays = make(wayshift, "town")
    write({"weights": np.ones(3)})
    assert "not a wayshift model" in complaint()
    write(arrays, json.loads(arrays["header"].tobytes()) | {"version": 99})
    assert "version 99" in complaint()
    write(arrays | {"nodes": np.array([Path("never unpickled")])})
    assert "damaged" in complaint()
    Path("bad.npz").write_bytes(Path("whole.npz").read_bytes()[:-100])
    assert "damaged" in complaint()


def test_a_small_file_cannot_claim_a_huge_array(wayshift, town):
    arrays = make(wayshift, "town")
    write({name: array for name, array in arrays.items() if name != "costs"})
    with zipfile.ZipFile("bad.npz", "a") as bundle, bundle.open("costs.npy", "w") as member:
        claim = {"descr": "<f8", "fortran_order": False, "shape": (2**42,)}
        np.lib.format.write_array_header_1_0(member, claim)
    assert "damaged" in wayshift("info", "bad.npz", status=2).err
    np.savez_compressed("bad.npz", **arrays | {"costs": np.zeros(9_000_000)})
    assert "times its size" in wayshift("info", "bad.npz", status=2).err
