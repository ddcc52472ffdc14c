"""Rewrites the lists of ops that the installed converters claim. Run it after upgrading a converter.

LiteRT gets no list: its converter publishes none, and takes or refuses an op by its dtypes and attributes.
"""

import os
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module, metadata
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from layercheck.backends.onnxruntime import OPSET
from layercheck.worker import telemetry

FOLDER = Path(__file__).parents[1] / "plugin" / "layercheck" / "backends" / "claims"


def tensorflow_ops() -> list[str]:
    return [name for name in dir(import_module("tensorflow").raw_ops) if name[0].isupper()]


def tf2onnx_claims(ops: list[str]) -> list[str]:
    import_module("tf2onnx.tfonnx")  # Registers the handlers.
    handlers = import_module("tf2onnx.handler").tf_op.create_mapping(OPSET, None)
    return [op for op in ops if op in handlers]


def openvino_claims(ops: list[str]) -> list[str]:
    """OpenVINO keeps its table of translators private, so it is asked about one op at a time."""
    claimed = []
    pool = _new_pool()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "probe.pb"
        for op in ops:
            path.write_bytes(_one_node_graph(op))
            try:
                claimed += [op] if pool.submit(_has_translator, op, path).result() else []
            except BrokenProcessPool:
                print(f"{op} crashed its translator, so it has one")
                claimed.append(op)
                pool = _new_pool()
    pool.shutdown()
    return claimed


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"), initializer=_silence_telemetry)


def _silence_telemetry() -> None:
    os.environ.update(telemetry.ENVIRONMENT, CI="true")
    modules: dict[str, Any] = sys.modules
    modules[telemetry.BLOCKED_MODULE] = None


def _one_node_graph(op: str) -> bytes:
    """The node has no attributes. A translator may object to that, which still shows that it exists."""
    graph = import_module("tensorflow").compat.v1.GraphDef()
    graph.node.add(name="probe", op=op)
    return bytes(graph.SerializeToString())


def _has_translator(op: str, path: Path) -> bool:
    frontend = import_module("openvino.frontend").FrontEndManager().load_by_framework("tf")
    try:
        frontend.convert(frontend.load(str(path)))
    except Exception as error:
        return f"No conversion rule found for operations: {op}" not in str(error)
    return True


def write(backend: str, converter: str, ops: Iterable[str]) -> None:
    path = FOLDER / f"{backend}.txt"
    lines = [f"# {converter} {metadata.version(converter)}", *sorted(ops)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"{path.name}: {len(lines) - 1} ops")


def main() -> None:
    _silence_telemetry()
    ops = tensorflow_ops()
    write("onnxruntime", "tf2onnx", tf2onnx_claims(ops))
    write("openvino", "openvino", openvino_claims(ops))


if __name__ == "__main__":
    main()
