"""OpenStreetMap files as road networks for a car."""

from wayshift.formats.osm.build import read_osm

__all__ = ["read_osm"]
