"""Long arrays as short text, which unpack.js turns back."""

import base64
import json
import zlib
from typing import Any

import numpy as np


def pack(values: Any) -> dict[str, str]:
    """Neighbours are alike, so their differences deflate well, byte plane by byte plane.

    Costs keep every bit, so that the script's figures are the same as ours.
    """
    if values.dtype.kind != "f":
        return {"ints": _planes(values.astype("<i4"))}
    low, high = values.astype("<f8").view("<i4").reshape(-1, 2).T
    return {"floats": _planes(np.concatenate([low, high]))}


def pack_texts(texts: list[str]) -> dict[str, str]:
    return {"texts": _deflated(json.dumps(texts, separators=(",", ":")).encode())}


def _planes(words: Any) -> str:
    steps = np.diff(words, prepend=np.int32(0)).astype("<i4")
    return _deflated(steps.view(np.uint8).reshape(-1, 4).T.tobytes())


def _deflated(raw: bytes) -> str:
    return base64.b64encode(zlib.compress(raw, 4)).decode()
