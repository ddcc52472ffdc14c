"""TensorFlow as a backend, for a process in which oneDNN is switched the other way."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import kernels
from tensorflow.python.util._pywrap_util_port import IsMklEnabled

from layercheck.backends.protocol import Run
from layercheck.core.model import Converted, Model
from layercheck.graphs.reference import Reference

COPIES = ("Concat", "Transpose")


def environment() -> dict[str, str]:
    """TensorFlow reads this once in a process."""
    return {"TF_ENABLE_ONEDNN_OPTS": "0" if IsMklEnabled() else "1"}


def may_differ(ops: Iterable[str]) -> bool:
    return any(map(_has_onednn_kernel, ops))


@cache
def _has_onednn_kernel(op: str) -> bool:
    names = (f"_Mkl{op}", f"_MklNative{op}")
    return not op.startswith(COPIES) and any(kernels.get_registered_kernels_for_op(name).kernel for name in names)


class OtherKernels:
    requires = ("tensorflow",)

    def start(self) -> None:
        pass

    def devices(self) -> Sequence[str]:
        return ["CPU"]

    def convert(self, model: Model, folder: Path) -> Converted:
        return Converted(folder, shapes={})

    def load(self, model: Model, converted: Converted, device: str) -> Run:
        graph = tf.compat.v1.GraphDef.FromString(model.graph)
        return Reference(graph, [spec.name for spec in model.outputs]).run_unguarded

    def lacks_support(self, message: str) -> bool:
        return False
