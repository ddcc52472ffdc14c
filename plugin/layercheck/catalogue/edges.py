"""The named sets of edge values for each dtype."""

from functools import cache
from math import inf, nan
from typing import Any

import numpy as np

from layercheck.core import dtypes

EDGES = ("nan", "inf", "neg_inf", "huge", "tiny", "zeros", "ties", "limits", "wide", "past24", "past31", "past53")
BEYOND_HALF = frozenset({"huge", "tiny"})
"""The sets whose f32 values f16 can't hold. FP16 runs leave them out."""
FILLING = frozenset({"neg_inf", "huge", "tiny", "zeros", "ties", "wide"})
"""The sets that fill a whole operand. The others are scattered among ordinary values."""

_HUGE_AND_TINY = {
    "float16": ([6e4, -6e4, 300, -300, 12.5, -12.5], [6.2e-5, -6.2e-5, 1e-4, -1e-3, 4e-3]),
    "float32": ([3e38, -3e38, 1e30, -1e30, 1e10, -1e10, 100, -100], [2e-38, -2e-38, 1e-30, -1e-20, 1e-10, -1e-6]),
    "float64": ([1.7e308, -1.7e308, 1e200, -1e200, 1e10, -1e10, 800, -800], [3e-308, -3e-308, 1e-200, -1e-50, 1e-10]),
}


@cache
def edge_values(dtype: str) -> dict[str, list[Any]]:
    """At most eight values a set, so that an operand of 64 elements holds every pair."""
    if dtype in dtypes.FLOATS:
        return _float_edges(dtype)
    if dtype in dtypes.INTEGERS:
        return _integer_edges(dtype)
    if dtype in dtypes.COMPLEX:
        return {"zeros": [0, 1, -1, 1j, -1j], "ties": [1 + 1j, -1 + 1j, -1 - 1j, 2.5 - 0.5j]}
    return {"zeros": [False], "ties": [True]} if dtype == "bool" else {"zeros": [b""], "ties": [b"a", b"a ", b"A"]}


def _float_edges(dtype: str) -> dict[str, list[Any]]:
    huge, tiny = _HUGE_AND_TINY.get(dtype, _HUGE_AND_TINY["float32"])
    return {
        "nan": [nan, 1.5, -2.25, 0.0],
        "inf": [inf, -inf, 1.5, -2.25, 0.0],
        "neg_inf": [-inf],
        "huge": huge,
        "tiny": tiny,
        "zeros": [0.0, -0.0, 1.0, -1.0, 2.0],
        "ties": [0.5, -0.5, 1.5, -1.5, 2.5, -2.5, 3.0, -3.0],
    }


def _integer_edges(dtype: str) -> dict[str, list[Any]]:
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    root = int(high**0.5)
    candidates = {
        "zeros": [0, 1, -1, 2],
        "ties": [7, -7, 3, -3],
        "limits": [low, high, -1, low + 1, high - 1, 1, 2, 0],
        # Operands that fit with room to spare, whose sums or products don't.
        "wide": [high // 4 * 3, low // 4 * 3, root + 9, -root - 9, 19, 3],
        "past24": [2**24 + 1, -(2**24) - 3, 2_000_000_001, 1, 3, -10, 19],
        "past31": [2**31, 2**32 + 1, -(2**33), 2**40 + 5, -(2**31) - 1, 1, 3],
        "past53": [2**53 + 1, -(2**53) - 3, 2**62 + 7, 1, 3],
    }
    fitting = {name: [value for value in values if low <= value <= high] for name, values in candidates.items()}
    return {name: list(dict.fromkeys(values)) for name, values in fitting.items() if candidates[name][0] in values}
