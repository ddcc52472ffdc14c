"""A third-party backend that runs OpenVINO and then plants a fault.

A graph chooses its fault with a node named `fault__KIND`, and $LAYERCHECK_FAULT chooses one for all other graphs.
"""

import os
import re
import signal
import sys
import time
from dataclasses import replace
from importlib import import_module

import numpy as np

from layercheck.backends.openvino import OpenVino


def changed(array, index, value):
    array = array.copy()
    array.flat[index] = value
    return array


WRONG_VALUES = {
    "zeros": np.zeros_like,
    "negated": np.negative,
    "slightly_off": lambda y: y * y.dtype.type(1.001),
    "slightly_off_floats": lambda y: y * y.dtype.type(1.001) if y.dtype.kind == "f" else y,
    "tenth_off": lambda y: y * y.dtype.type(1.1),
    "only_largest": lambda y: np.where(y == y.max(-1, keepdims=True), y, 0).astype(y.dtype),
    "unpaired": lambda y: np.roll(y, 1, -1) if y.dtype.kind == "i" else y,
    "garbage": lambda y: np.full(5, 77, np.int8),
    "wider_and_reversed": lambda y: y[::-1].astype(np.float64),
    "one_ulp": lambda y: np.nextafter(y, y.dtype.type(np.inf)),
    "last_element": lambda y: changed(y, -1, y.flat[-1] + 1),
    "nan": lambda y: changed(y, 0, np.nan),
    "inf": lambda y: changed(y, 0, np.inf),
    "nan_lost": lambda y: np.where(np.isnan(y), 0, y),
    "inf_clamped": lambda y: np.clip(y, -3e38, 3e38),
    "inf_flipped": lambda y: np.where(np.isinf(y), -y, y),
    "half": lambda y: y.astype(np.float16).astype(y.dtype),
    "wider_dtype": lambda y: y.astype(np.float64 if y.dtype.kind == "f" else np.int64),
    "transposed": lambda y: y.T.copy(),
    "reversed": lambda y: y[::-1].copy(),
    "flattened": np.ravel,
    "extra_axis": lambda y: y[None],
    "first_only": lambda y: y.flat[0],
    "empty": lambda y: y[:0],
    "inverted": np.logical_not,
}
WRONG_OUTPUTS = {
    "no_outputs": lambda outputs, feeds: {},
    "one_missing": lambda outputs, feeds: dict(list(outputs.items())[:-1]),
    "one_extra": lambda outputs, feeds: {**outputs, "surplus": np.zeros(1)},
    "swapped": lambda outputs, feeds: dict(zip(outputs, reversed(outputs.values()), strict=True)),
    "echo": lambda outputs, feeds: dict.fromkeys(outputs, next(iter(feeds.values()))),
    "last_output": lambda outputs, feeds: {**outputs, max(outputs): outputs[max(outputs)] + 1},
}


def crash():
    print("last words", file=sys.stderr, flush=True)
    signal.raise_signal(signal.SIGSEGV)


def hang():
    if beacon := os.environ.get("LAYERCHECK_FAULT_BEACON"):
        with open(beacon, "w") as stream:
            stream.write(str(os.getpid()))
    # A regular expression that backtracks holds the GIL, as a hang in native code may.
    re.match(r"(a*)*b", "a" * 100)


def flood():
    while True:
        os.write(1, b"noise " * 10_000)


def eat():
    hoard = []
    while True:
        hoard.append(np.ones(2**22))
        time.sleep(0.01)


def fail(message):
    raise RuntimeError(message)


MISHAPS = {
    "crash": crash,
    "hang": hang,
    "flood": flood,
    "eat": eat,
    "exit": lambda: os._exit(0),
    "error": lambda: fail("planted error"),
    "stumble": lambda: fail("a pass lost its way"),
    "absence": lambda: import_module("no_such_converter"),
    "unsupported": lambda: fail("this op is not implemented"),
}


def has_nan(feeds):
    return any(np.isnan(value).any() for value in feeds.values())


def fault_of(model):
    named = re.search(rb"fault__([a-z_]+)", model.graph)
    return named[1].decode() if named else os.environ.get("LAYERCHECK_FAULT", "")


class Faulty(OpenVino):
    requires = ("faulty-backend",)
    poisoned = False
    loads = 0

    def convert(self, model, folder):
        if self.poisoned:
            crash()
        fault = self.reach("convert", model)
        self.poisoned = fault == "poison"
        converted = super().convert(model, folder)
        if fault == "shape_lie":
            return replace(converted, shapes={name: (*shape[:-1], 99) for name, shape in converted.shapes.items()})
        if fault == "rank_lie":
            return replace(converted, shapes={name: (None, *shape) for name, shape in converted.shapes.items()})
        return replace(converted, shapes={}, folded=False) if fault == "vague" else converted

    def load(self, model, converted, device):
        self.reach("load", model)
        run = super().load(model, converted, device)
        first_outputs = []
        self.loads += 1

        def faulty_run(feeds):
            fault = self.reach("run", model)
            outputs = run({name: np.zeros_like(x) for name, x in feeds.items()} if fault == "blind" else feeds)
            first_outputs.append(outputs)
            if fault == "crash_on_nan" and has_nan(feeds):
                crash()
            if fault == "stale":
                return first_outputs[0]
            if fault == "slow_zeros" or (fault == "hang_on_nan" and not has_nan(feeds)):
                time.sleep(1.5)
            if fault == "hang_on_nan" and has_nan(feeds):
                hang()
            if fault == "nan_set_zeros" and has_nan(feeds):
                fault = "zeros"
            if (
                fault == "slow_zeros"
                or (fault == "worn" and self.loads > 1)
                or (fault == "crowded" and len(outputs) > 1)
            ):
                fault = "zeros"
            if fault in WRONG_VALUES:
                return {name: WRONG_VALUES[fault](value) for name, value in outputs.items()}
            return WRONG_OUTPUTS[fault](outputs, feeds) if fault in WRONG_OUTPUTS else outputs

        return faulty_run

    def reach(self, stage, model):
        """Lets a mishap such as `crash_in_load` happen at its stage."""
        fault = fault_of(model)
        mishap, _, where = fault.partition("_in_")
        if where == stage:
            MISHAPS[mishap]()
        return fault


class Absent(OpenVino):
    requires = ("no-such-runtime",)


class Unstartable(Faulty):
    def start(self):
        raise ImportError("libruntime.so is missing")
