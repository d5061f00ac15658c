"""A small city for tests against real SUMO: 4x4 junctions, A0 to D3, 150 m apart."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import sumo

OFFLINE = ("--xml-validation", "never")


def run(program, *options):
    command = [Path(sumo.SUMO_HOME, "bin", program), *OFFLINE, *map(str, options)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr


def build(folder, *options):
    """The middle junctions B1, B2, C1 and C2 have traffic lights."""
    path = folder / "city.net.xml"
    grid = "--grid", "--grid.number", 4, "--grid.length", 150, "--tls.set", "B1,B2,C1,C2"
    run("netgenerate", *grid, *options, "-o", path)
    return path


def demand(folder, *elements, name="demand.rou.xml"):
    path = folder / name
    path.write_text(f"<routes>{''.join(elements)}</routes>")
    return path


def flow(name, edges, period=20, begin=0, end=3600):
    times = f'begin="{begin}" end="{end}" period="{period}"'
    return f'<flow id="{name}" {times} departSpeed="max"><route edges="{edges}"/></flow>'


def always_red(folder, junction):
    """Options under which one traffic light never turns green."""
    path = folder / "red.add.xml"
    path.write_text(
        f'<additional><tlLogic id="{junction}" programID="red" type="static">'
        f'<phase duration="100000" state="{"r" * 16}"/></tlLogic></additional>'
    )
    return ["--additional-files", str(path)]


def logging_to(path):
    return ["--vehroute-output", str(path), "--vehroute-output.exit-times"]


def driven(path):
    """{vehicle: [(edge, exit time), ...]} from a vehroute file."""
    found = {}
    for car in ElementTree.parse(path).iter("vehicle"):
        route = list(car.iter("route"))[-1]
        times = map(float, route.get("exitTimes").split())
        found[car.get("id")] = list(zip(route.get("edges").split(), times, strict=False))
    return found
