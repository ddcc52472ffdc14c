"""Graphs and tensors as Python source. Small ones are spelt out, so that a script can be pasted on its own."""

import textwrap
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

from layercheck.bundles.manifest import Stored
from layercheck.core import dtypes
from layercheck.core.model import Array

MOST_ELEMENTS = 128
LONGEST_GRAPH = 6000
LONGEST_TENSOR = 3000
BFLOAT16 = "tf.bfloat16.as_numpy_dtype"


def graph_text(serialized: bytes) -> str | None:
    """A line per node, in ASCII with every quote inside a string escaped. None if it is long, or would lose a bit."""
    if len(serialized) > LONGEST_GRAPH:
        return None
    graph = tf.compat.v1.GraphDef.FromString(serialized)
    rest = tf.compat.v1.GraphDef.FromString(serialized)
    rest.ClearField("node")
    text = "\n".join([*(f"node {{ {_one_line(node)} }}" for node in graph.node), _one_line(rest)]).strip()
    parsed = text_format.Parse(text, tf.compat.v1.GraphDef())
    is_exact = parsed.SerializeToString(deterministic=True) == graph.SerializeToString(deterministic=True)
    return text if is_exact and len(text) <= LONGEST_GRAPH else None


def tensor_literal(array: Array) -> str | None:
    """None if it is too long to read."""
    if array.size > MOST_ELEMENTS:
        return None
    dtype = dtypes.name_of(array.dtype)
    items = ", ".join(map(_element, (array.astype(np.float32) if dtype == "bfloat16" else array).flat))
    if dtype != "string":
        items = "\n        ".join(textwrap.wrap(items, 90, break_on_hyphens=False))
    spelt = {"string": "object", "bfloat16": BFLOAT16}.get(dtype, repr(dtype))
    literal = f"np.array([{items}], {spelt})" + (f".reshape({array.shape})" if array.ndim != 1 else "")
    return literal if len(literal) <= LONGEST_TENSOR else None


def tensor_from_file(file: str, stored: Stored) -> str:
    """Undoes what `tensors.encode` does."""
    loaded = f"np.load(HERE / {file!r})[{stored.key!r}]"
    if stored.dtype == "string":
        return f"np.vectorize(lambda item: bytes(item[:-1]), [object])({loaded})"
    return f"{loaded}.astype({BFLOAT16})" if stored.dtype == "bfloat16" else loaded


def _one_line(message: Any) -> str:
    return text_format.MessageToString(message, as_one_line=True, as_utf8=False)


def _element(value: Any) -> str:
    if isinstance(value, np.complexfloating):
        return f"complex({value.real!s}, {value.imag!s})"
    return repr(value) if isinstance(value, bytes) else str(value)
