"""Runs `layercheck model` on well-known models and on graphs with a real fault, and prints what each run took.

Exits 1 on a false alarm, or if another node than the planted one is named.
"""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import psutil
import tensorflow as tf

from layercheck.graphs.cases import Draft, build_case
from layercheck.graphs.graph import Graph
from layercheck.models.loading import draft_of
from layercheck.models.request import Request

IMAGE = (96, 96, 3)
PLACES = {"start": 0.0, "middle": 0.5, "end": 1.0}
NODES_PER_BLOCK = 5
SAMPLE_SECONDS = 0.25


def overflowing_product(x: Any) -> Any:
    byte = tf.cast(tf.minimum(tf.abs(x) * 50, 200), tf.uint8)
    return tf.cast(tf.raw_ops.Mul(x=byte, y=np.uint8(20), name="planted"), tf.float32) / 255


def negative_remainder(x: Any) -> Any:
    return tf.cast(tf.raw_ops.Mod(x=tf.cast(x * 10, tf.int32), y=3, name="planted"), tf.float32)


def huge_sigmoid(x: Any) -> Any:
    return tf.sigmoid(x * 1e30, name="planted")


FAULTS = {"openvino": overflowing_product, "onnxruntime": negative_remainder, "litert": huge_sigmoid}


class Run(NamedTuple):
    name: str
    path: Path
    backend: str
    has_fault: bool = False
    options: tuple[str, ...] = ()


def image_model(application: Callable[..., Any]) -> Any:
    """Batch statistics from one pass keep every layer's values near 1. The initial ones let them fade to nothing."""
    model = application(weights=None, input_shape=IMAGE, classifier_activation=None)
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(np.random.default_rng(0).uniform(-3, 3, (8, *IMAGE)), training=True)
    return model


def lstm() -> Any:
    layers = keras.layers
    return keras.Sequential([keras.Input((20, 16)), layers.LSTM(64, return_sequences=True), layers.LSTM(32)])


def transformer() -> Any:
    layers = keras.layers
    tokens = keras.Input((24,), dtype="int32")
    x = layers.Embedding(100, 64, embeddings_initializer=keras.initializers.RandomNormal(stddev=1))(tokens)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 16)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(64)(layers.Dense(128, activation="gelu")(x)))
    return keras.Model(tokens, layers.Dense(10)(x))


MODELS = {
    "MobileNetV2": lambda: image_model(keras.applications.MobileNetV2),
    "ResNet50": lambda: image_model(keras.applications.ResNet50),
    "LSTM": lstm,
    "transformer": transformer,
}


def residual_graph(nodes: int, fault: Callable[[Any], Any] | None = None, place: float = 0.0) -> Any:
    """`nodes` leaves out the constants and the fault."""
    rng, blocks = np.random.default_rng(0), nodes // NODES_PER_BLOCK
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, (1, 8, 8, 8), "x")
        for block in range(blocks + 1):
            if fault and block == int(place * blocks):
                x += fault(x)
            if block < blocks:
                kernel, bias = (rng.normal(0, 0.12, shape).astype(np.float32) for shape in ((3, 3, 8, 8), 8))
                x += tf.tanh(tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "SAME"), bias)) * (2 / blocks)
    return graph.as_graph_def()


def mobilenet_with(model: Any, fault: Callable[[Any], Any]) -> Any:
    def call(layer: Any, *args: Any, **kwargs: Any) -> Any:
        x = layer(*args, **kwargs)
        return keras.layers.Lambda(lambda y: y + fault(y), x.shape[1:])(x) if layer.name == "block_8_add" else x

    faulty = keras.models.clone_model(model, clone_function=lambda layer: layer, call_function=call)
    return draft_of(faulty, Request(shapes={faulty.inputs[0].name: (1, *IMAGE)})).graph.definition


def saved(graph: Any, folder: Path) -> Path:
    (folder / "graph.pb").write_bytes(graph.SerializeToString())
    return folder / "graph.pb"


def runs(part: str, backends: list[str], places: list[str], folder: Path) -> Iterator[Run]:
    keras.utils.set_random_seed(0)
    if part in MODELS:
        model = MODELS[part]()
        model.save(folder / "model.keras")
        shape = ",".join(map(str, (1, *model.inputs[0].shape[1:])))
        yield from (Run(part, folder / "model.keras", backend, options=("--shape", shape)) for backend in backends)
    elif part == "planted":
        model = MODELS["MobileNetV2"]()
        for backend in backends:
            yield Run("MobileNetV2, fault inside", saved(mobilenet_with(model, FAULTS[backend]), folder), backend, True)
    else:
        for backend, place in ((backend, place) for backend in backends for place in places):
            graph = residual_graph(int(part), FAULTS[backend], PLACES[place])
            yield Run(f"{part} nodes, fault at the {place}", saved(graph, folder), backend, True)


def memory_of(root: psutil.Process) -> int:
    """Summed over the command and its workers, with shared pages counted once."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            total += process.memory_full_info().pss
    return total


def measure(run: Run, folder: Path) -> bool:
    words = [sys.executable, "-m", "layercheck", "model", str(run.path), "--backend", run.backend, *run.options]
    start, before, peak = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(words, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            peak = max(peak, memory_of(process))
            time.sleep(SAMPLE_SECONDS)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        output.seek(0)
        text = output.read()
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    is_right, result = judge(run, text)
    conversions = max(1, text.count(", conversion "))
    print(
        f"| {run.name} | {run.backend} | {result} | {conversions} | {wall:.0f} | {cpu:.0f} | {peak >> 20} |", flush=True
    )
    if not is_right:
        print(text, file=sys.stderr)
    return is_right


def judge(run: Run, text: str) -> tuple[bool, str]:
    if run.has_fault:
        named = re.search(r"First node at fault: '(?:\S*/)?(\w+)' \((\w+)\)", text)
        return (named[1] == "planted", f"names {named[1]} ({named[2]})") if named else (False, "names no node")
    if error := re.search(r"The largest error is (\S+),", text):
        return "Warning" not in text, f"agrees, error {error[1]}"
    refused = re.findall(r"^    (\S.*)", text.partition("The backend refuses these ops")[2], re.MULTILINE)
    return bool(refused), f"refuses {'; '.join(refused)}" if refused else "FALSE ALARM"


def time_case_building(nodes: int) -> None:
    graph = Graph(residual_graph(nodes))
    tensors = [f"{name}:0" for name, node in graph.nodes.items() if node.op not in ("Const", "Placeholder")]
    for outputs in (tensors[-1:], tensors):
        start = time.process_time()
        build_case("timed", Draft(graph, {}, {tensor: tensor for tensor in outputs}), "FP32")
        print(f"A case of {nodes} nodes and {len(outputs)} outputs: {time.process_time() - start:.2f} s of CPU")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    every_part = [*MODELS, "planted", "500", "5000"]
    parser.add_argument("parts", nargs="*", default=every_part, help=f"default: {' '.join(every_part)}")
    parser.add_argument("--backend", default=",".join(FAULTS))
    parser.add_argument("--places", default=",".join(PLACES))
    args = parser.parse_args()
    print("| Model | Backend | Result | Conversions | Wall, s | CPU, s | Peak memory, MiB |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as name:
        backends, places, folder = args.backend.split(","), args.places.split(","), Path(name)
        results = [measure(run, folder) for part in args.parts for run in runs(part, backends, places, folder)]
    for part in filter(str.isdigit, args.parts):
        time_case_building(int(part))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
