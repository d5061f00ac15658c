"""GMNS's tables on parts of a link: lanes, segments, and their times of day."""

import numpy as np

from wayshift.core.arrays import Flags, Ints
from wayshift.formats.networks.gmns import SPEED, USES, Folder, rows_named
from wayshift.formats.tables.rows import Rows


def lanes_admit(folder: Folder, links: Rows) -> Flags:
    """By link: `lane.csv` lists no lane for it, or one that a motor vehicle may use."""
    if not (lanes := _lanes(folder, links)):
        return np.ones(len(links), bool)
    link = rows_named(lanes.filled("link_id"), links.frame["id"])
    return ~_any(link, len(links)) | _any(link[folder.allows(lanes)], len(links))


def refuse_parts(folder: Folder, links: Rows) -> None:
    """A link is one edge, so stop where only a part of it has another speed or bars the use."""
    if "id" not in links or not len(links):
        return
    _refuse_timed_lanes(folder, links)
    columns = {"speed": SPEED, "uses": USES}
    if not (segments := folder.table("segment", ("segment_id", "link_id"), **columns)):
        return
    link = rows_named(segments.filled("link_id"), links.frame["id"])
    _refuse_differences(folder, "segment", segments, links, link)
    if timed := folder.table("segment_tod", ("segment_id",), **columns):
        at = rows_named(timed.filled("segment_id"), segments.filled("segment_id"))
        _refuse_differences(folder, "segment_tod", timed, links, np.append(link, -1)[at])


def _refuse_differences(folder: Folder, name: str, parts: Rows, links: Rows, link: Ints) -> None:
    if "uses" in parts:
        cause = _cause("Bar the whole link in link.csv or link_tod.csv", f"{name}.allowed_uses")
        parts.refuse((link >= 0) & ~folder.allows(parts), "uses", cause)
    if "speed" in parts:
        own = parts.numbers("speed", blank=np.nan)
        usual = links.numbers("speed", blank=np.nan)[link] if "speed" in links else np.nan
        cause = _cause("Split the link, or give it its mean speed", f"{name}.free_speed")
        parts.refuse((link >= 0) & ~np.isnan(own) & (own != usual), "speed", cause)


def _refuse_timed_lanes(folder: Folder, links: Rows) -> None:
    """Stop if every lane of a link may bar the use at some time, and `link_tod.csv` is silent."""
    lanes = _lanes(folder, links)
    if not lanes or not (timed := folder.table("lane_tod", ("lane_id",), uses=USES)):
        return
    link = rows_named(lanes.filled("link_id"), links.frame["id"])
    lane = rows_named(timed.filled("lane_id"), lanes.filled("lane_id"))
    lane[folder.allows(timed)] = -1
    steady = _any(link[folder.allows(lanes) & ~_any(lane, len(lanes))], len(links))
    steady |= (links.frame["windows"].list.len() > 0).to_numpy()
    cause = _cause("Give the hours of the whole link in link_tod.csv", "lane_tod.allowed_uses")
    timed.refuse(~np.append(steady, True)[np.append(link, -1)[lane]], "uses", cause)


def _lanes(folder: Folder, links: Rows) -> Rows | None:
    if folder.top_speed < np.inf or "id" not in links or not len(links):
        return None
    lanes = folder.table("lane", ("lane_id", "link_id"), uses=USES)
    return lanes if lanes and "uses" in lanes else None


def _any(at: Ints, count: int) -> Flags:
    """By position up to `count`: whether it is among `at`."""
    return np.bincount(at[at >= 0], minlength=count) > 0


def _cause(remedy: str, column: str) -> str:
    return (
        f"that may change routes, but is for part of a link. {remedy}. To go on without, give "
        f"--ignore-columns {column} (ignore_columns= in Python)."
    )
