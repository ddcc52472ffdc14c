"""LiteRT, fed by the TFLite converter with builtin ops only."""

import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from layercheck.backends.protocol import Run
from layercheck.core import dtypes
from layercheck.core.errors import ConverterNotReachedError
from layercheck.core.model import Array, Converted, Model, Shape, Tensors

UNSUPPORTED = re.compile(
    r"neither a custom op nor a flex op|(not |n't |un)support|not (currently|yet) (support|implement)|not implemented"
    r"|only supports?|supports? only|(is|are) supported|failed to legalize|op (operand|result) #\d+ must be"
    r"|type != kTfLite\w+ \(",
    re.IGNORECASE,
)
# The converter wraps each error in a Python traceback, in MLIR source locations and in advice.
NOISE = re.compile(r"^(?!.*(error|TF Select ops|Custom ops):).*\n?|^.*error: (loc\(.*\): )?", re.MULTILINE)


class LiteRt:
    requires = ("ai-edge-litert",)

    def start(self) -> None:
        self.tf, self.runtime, self.schema = map(
            import_module, ("tensorflow", "ai_edge_litert.interpreter", "ai_edge_litert.schema_py_generated")
        )
        self.phases = import_module("tensorflow.lite.python.convert_phase")

    def devices(self) -> Sequence[str]:
        return ["CPU"]

    def convert(self, model: Model, folder: Path) -> Converted:
        try:
            content = self._flatbuffer(model)
        except self.phases.ConverterError as error:
            raise ValueError(NOISE.sub("", str(error)).strip() or str(error)) from error
        path = folder / "model.tflite"
        path.write_bytes(content)
        main = self.schema.Model.GetRootAs(content).Subgraphs(0)
        tensors = [main.Tensors(main.Outputs(index)) for index in range(main.OutputsLength())]
        shapes = dict(zip(_output_names(model, len(tensors)), map(_shape, tensors), strict=True))
        return Converted(path, shapes, folded=main.OperatorsLength() == 0 and not model.inputs)

    def load(self, model: Model, converted: Converted, device: str) -> Run:
        interpreter = self.runtime.Interpreter(model_content=converted.path.read_bytes(), num_threads=1)
        inputs = {
            spec.name: port["index"] for spec, port in zip(model.inputs, interpreter.get_input_details(), strict=True)
        }
        # Until it is resized, an unknown size stands as 1, which the graph need not accept.
        dynamic = [spec.name for spec in model.inputs if spec.shape is None or None in spec.shape]
        if not dynamic:
            interpreter.allocate_tensors()

        def run(feeds: Tensors) -> Tensors:
            for name in dynamic:
                interpreter.resize_tensor_input(inputs[name], feeds[name].shape)
            if dynamic:
                interpreter.allocate_tensors()
            for name, index in inputs.items():
                if feeds[name].size:
                    interpreter.set_tensor(index, _writable(feeds[name]))
            interpreter.invoke()
            ports = interpreter.get_output_details()
            names = _output_names(model, len(ports))
            return {name: _read(interpreter, port) for name, port in zip(names, ports, strict=True)}

        return run

    def lacks_support(self, message: str) -> bool:
        return bool(UNSUPPORTED.search(message))

    def _flatbuffer(self, model: Model) -> bytes:
        tf = self.tf
        graph = tf.compat.v1.GraphDef.FromString(model.graph)
        try:
            imported = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, name=""), [])
        except (ValueError, tf.errors.OpError):
            return self._convert_without_importing(graph, model)
        function = imported.prune(*([f"{spec.name}:0" for spec in specs] for specs in (model.inputs, model.outputs)))
        return self._run_converter(tf.lite.TFLiteConverter.from_concrete_functions([function]), model)

    def _convert_without_importing(self, graph: Any, model: Model) -> bytes:
        """For a graph that TensorFlow refuses. The converter's entry for a bare GraphDef lets it judge for itself."""
        v1 = self.tf.compat.v1
        try:
            with self.tf.Graph().as_default():
                ends = [
                    [v1.placeholder(s.dtype, s.shape, s.name) for s in specs] for specs in (model.inputs, model.outputs)
                ]
            return self._run_converter(v1.lite.TFLiteConverter(graph, *ends), model)
        except self.phases.ConverterError:
            raise
        except Exception as error:
            raise ConverterNotReachedError(f"the converter can't be given this graph: {error}") from error

    def _run_converter(self, converter: Any, model: Model) -> bytes:
        # With TensorFlow's kernels as a fallback, TensorFlow would be checked against itself.
        converter.target_spec.supported_ops = [self.tf.lite.OpsSet.TFLITE_BUILTINS]
        if model.precision == "FP16":
            converter.optimizations = [self.tf.lite.Optimize.DEFAULT]
            converter.target_spec.supported_types = [self.tf.float16]
        return bytes(converter.convert())


def _output_names(model: Model, count: int) -> list[str]:
    return [model.outputs[index].name if index < len(model.outputs) else f"port {index}" for index in range(count)]


def _writable(array: Array) -> Array:
    # set_tensor takes a scalar's raw bytes as the string, and in an object array those are a pointer.
    return array.astype(np.bytes_) if array.dtype == object and not array.ndim else array


def _read(interpreter: Any, port: dict[str, Any]) -> Array:
    # get_tensor raises on an empty output.
    if 0 in port["shape"]:
        return np.empty(port["shape"], dtypes.numpy_dtype(dtypes.name_of(np.dtype(port["dtype"]))))
    return np.asarray(interpreter.get_tensor(port["index"]))


def _shape(tensor: Any) -> Shape:
    """`shape` shows an unknown size as 1; the signature, which is stored only if it differs, shows it as -1."""
    sizes = [tensor.ShapeSignature(axis) for axis in range(tensor.ShapeSignatureLength())]
    sizes = sizes or [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
    return tuple(None if size < 0 else int(size) for size in sizes) if sizes or tensor.HasRank() else None
