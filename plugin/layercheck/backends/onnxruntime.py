"""ONNX Runtime's CPU execution provider, fed by tf2onnx."""

import ctypes
import logging
import re
from collections.abc import Sequence
from importlib import import_module
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np

from layercheck.backends.protocol import Run
from layercheck.core import dtypes
from layercheck.core.model import Array, Converted, Model, Shape, Tensors

OPSET = 18
UNSUPPORTED = re.compile(
    r"NOT_IMPLEMENTED|not implemented|(not |n't |un)support|only supports?|supports? only|(is|are) supported"
    r"|Type Error: Type '\S+' of input parameter .* is invalid|No Op registered"
    r"|must be Const|can only convert|only (currently )?implemented|not yet supported|must be float or int",
    re.IGNORECASE,
)


class OnnxRuntime:
    requires = ("onnxruntime", "tf2onnx", "onnx")

    def start(self) -> None:
        self.tf, self.tf2onnx, self.onnx, self.ort, self.float16 = map(
            import_module, ("tensorflow", "tf2onnx", "onnx", "onnxruntime", "onnxruntime.transformers.float16")
        )
        # tf2onnx logs the nodes that it can't convert, and leaves them in the model.
        self.errors = BufferingHandler(capacity=1_000_000)
        self.errors.setLevel(logging.ERROR)
        logging.getLogger("tf2onnx").addHandler(self.errors)

    def devices(self) -> Sequence[str]:
        return ["CPU"]

    def convert(self, model: Model, folder: Path) -> Converted:
        graph = self.tf.compat.v1.GraphDef.FromString(model.graph)
        inputs = [f"{spec.name}:0" for spec in model.inputs] or [self._add_unused_input(graph)]
        outputs = [f"{spec.name}:0" for spec in model.outputs]
        self.errors.flush()
        converted, _ = self.tf2onnx.convert.from_graph_def(graph, input_names=inputs, output_names=outputs, opset=OPSET)
        if self.errors.buffer and self._has_foreign_nodes(converted.graph):
            raise ValueError("\n".join(dict.fromkeys(map(_logged_cause, self.errors.buffer))))
        shapes = {_node(output.name): _shape(output.type.tensor_type) for output in converted.graph.output}
        folded = all(node.op_type in ("Constant", "Identity") for node in converted.graph.node) and not model.inputs
        if model.precision == "FP16":
            converted = self.float16.convert_float_to_float16(converted, keep_io_types=True)
        path = folder / "model.onnx"
        path.write_bytes(converted.SerializeToString())
        return Converted(path, shapes, folded)

    def load(self, model: Model, converted: Converted, device: str) -> Run:
        options = self.ort.SessionOptions()
        options.intra_op_num_threads = 1
        session = self.ort.InferenceSession(str(converted.path), options, providers=["CPUExecutionProvider"])
        inputs = [port.name for port in session.get_inputs()]
        outputs = [_node(port.name) for port in session.get_outputs()]
        has_bfloat16_output = any(port.type == "tensor(bfloat16)" for port in session.get_outputs())

        def run(feeds: Tensors) -> Tensors:
            values = {name: self._value(feeds.get(_node(name), np.zeros((), np.float32))) for name in inputs}
            if has_bfloat16_output:
                return dict(zip(outputs, map(_array, session.run_with_ort_values(None, values)), strict=True))
            return dict(zip(outputs, session.run(None, values), strict=True))

        return run

    def lacks_support(self, message: str) -> bool:
        return bool(UNSUPPORTED.search(message))

    def _add_unused_input(self, graph: Any) -> str:
        """from_graph_def refuses a graph without inputs."""
        node = graph.node.add(name="layercheck_unused", op="Placeholder")
        node.attr["dtype"].type = self.tf.float32.as_datatype_enum
        node.attr["shape"].shape.SetInParent()
        return f"{node.name}:0"

    def _has_foreign_nodes(self, graph: Any) -> bool:
        return any(
            not (node.domain or self.onnx.defs.has(node.op_type))
            or any(self._has_foreign_nodes(attribute.g) for attribute in node.attribute)
            for node in graph.node
        )

    def _value(self, array: Array) -> Any:
        dtype = dtypes.name_of(array.dtype)
        if dtype == "string":
            return np.array([item.decode() for item in array.flat], dtype=object).reshape(array.shape)
        if dtype == "bfloat16":
            return self.ort.OrtValue.ortvalue_from_numpy_with_onnx_type(array, self.onnx.TensorProto.BFLOAT16)
        return self.ort.OrtValue.ortvalue_from_numpy(array)


def _logged_cause(record: logging.LogRecord) -> str:
    headline = record.getMessage().splitlines()[0]
    return f"{headline}: {record.exc_info[1]!r}" if record.exc_info else headline


def _array(value: Any) -> Array:
    if value.data_type() != "tensor(bfloat16)":
        return np.asarray(value.numpy())
    raw = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.frombuffer(raw, dtypes.numpy_dtype("bfloat16")).reshape(value.shape())


def _node(tensor: str) -> str:
    return tensor.removesuffix(":0")


def _shape(tensor_type: Any) -> Shape:
    if not tensor_type.HasField("shape"):
        return None
    return tuple(dim.dim_value if dim.HasField("dim_value") else None for dim in tensor_type.shape.dim)
