"""The coordinate system that a network's file is drawn in, and the way from it to degrees."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from wayshift.core.arrays import Floats
from wayshift.core.errors import InputError
from wayshift.network.parts import About, N
from wayshift.network.ragged import Ragged

_DEGREES = re.compile(r"\b4326\b|longlat|latlong|crs84|^wgs ?84$", re.IGNORECASE)
_LONGEST_NAME = 60  # a longer text is a whole definition, which may cite its base in degrees


def placed(network: N, crs: str, offset: tuple[float, float] = (0, 0)) -> N:
    """Interpret coordinates that are `offset` plus a point in `crs`, which may be unknown.

    A projection is turned into longitude and latitude, which GeoJSON and people's places need.
    """
    if network.xy is None:
        return network
    about, crs = network.about, crs.strip()
    if not crs:
        if about.geographic or not looks_geographic(network.xy):
            return network
        notes = (*about.notes, "The coordinates x and y are taken to be longitude and latitude.")
        return replace(network, about=replace(about, geographic=True, notes=notes))
    degrees = bool(_DEGREES.search(crs))
    system = None if degrees and len(crs) <= _LONGEST_NAME else _system(crs)
    if system is not None and system.is_projected and _transformer(crs):
        return _unprojected(network, replace(about, geographic=True, crs=crs, offset=offset))
    if degrees if system is None else system.is_geographic:
        return replace(network, about=replace(about, geographic=True))
    return network


def to_degrees(xy: Floats, about: About) -> Floats:
    """(lon, lat) of points in the file's own coordinates; NaN for one that is nowhere on Earth."""
    if (transformer := _transformer(about.crs)) is None:
        raise InputError(f"The coordinate system is not known: {about.crs[:80]!r}.")
    x, y = (xy - about.offset).reshape(-1, 2).T
    # pyproj tries its arguments as numbers first, and NumPy warns of that for an array of one.
    lon, lat = transformer.transform(*(axis.tolist() if len(x) == 1 else axis for axis in (x, y)))
    degrees = np.column_stack([lon, lat]).reshape(xy.shape)
    return np.where(np.isfinite(degrees), degrees, np.nan)


def as_drawn(xy: Floats, about: About) -> Floats:
    """Points given as (x, y), in the network's terms: those too large for degrees are projected."""
    return to_degrees(xy, about) if about.crs and (np.abs(xy) > (180, 90)).any() else xy


def _unprojected(network: N, about: About) -> N:
    assert network.xy is not None
    details = dict(network.details)
    if shape := details.get("shape"):
        details["shape"] = Ragged(shape.first, to_degrees(shape.values, about))
    return replace(network, xy=to_degrees(network.xy, about), details=details, about=about)


@lru_cache(maxsize=16)
def _system(crs: str) -> Any:
    """The `pyproj.CRS` for an EPSG code, a PROJ string or WKT; None for any other text."""
    if not re.search(r"[0-9=]", crs):  # PROJ would take a stray word for part of some name
        return None
    import pyproj

    try:
        return pyproj.CRS(re.sub(r"(?i)^\+init=(epsg:\d+).*", r"\1", crs))
    except (pyproj.exceptions.CRSError, ValueError, RecursionError):
        return None


@lru_cache(maxsize=16)
def _transformer(crs: str) -> Any:
    import pyproj

    try:
        return pyproj.Transformer.from_crs(_system(crs), "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError:
        return None


def looks_geographic(xy: Floats) -> bool:
    """Whether coordinates of no stated system are degrees: in range, finely given, and local.

    A sketch in a unit square or a warehouse in metres starts near zero; no road network does.
    """
    known = xy[np.isfinite(xy).all(axis=1)]
    if not len(known) or (np.abs(known) > (180, 90)).any():
        return False
    extent, distance = np.ptp(known, axis=0).max(), np.abs(known).min(axis=0).max()
    return bool(distance > max(4, 2 * extent) and (np.round(known, 2) != known).mean() > 0.5)
