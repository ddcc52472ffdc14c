"""OpenVINO: convert_model, the IR saved and read back, and the device's plugin."""

import re
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from layercheck.backends.protocol import Run
from layercheck.core import dtypes
from layercheck.core.model import Array, Converted, Model, Shape, Tensors

UNSUPPORTED = re.compile(
    r"no (conversion rule|translator) found|(not |n't |un)support|not implemented|supports? only|only supports?"
    r"|(is|are) supported|supported primitive descriptors list is empty"
    r"|cannot be folded to Constant|unknown element type|element type must be",
    re.IGNORECASE,
)
# Without the hint, a CPU that has bf16 computes in it.
CONFIG = {"INFERENCE_PRECISION_HINT": "f32"}
CPU_CONFIG = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}


class OpenVino:
    requires = ("openvino",)

    def start(self) -> None:
        self.ov = import_module("openvino")
        if find_spec("openvino_tokenizers"):
            import_module("openvino_tokenizers")  # Registers the string ops.
        self.core = self.ov.Core()
        self.core.set_property("CPU", CPU_CONFIG)

    def devices(self) -> Sequence[str]:
        return list(self.core.available_devices)

    def convert(self, model: Model, folder: Path) -> Converted:
        source, path = folder / "source.pb", folder / "model.xml"
        source.write_bytes(model.graph)
        converted = self.ov.convert_model(str(source))
        self.ov.save_model(converted, str(path), compress_to_fp16=model.precision == "FP16")
        ports = converted.outputs
        shapes = {name: _shape(ports[index].partial_shape) for name, index in _output_indices(model, ports).items()}
        folded = all(result.input_value(0).node.get_type_name() == "Constant" for result in converted.get_results())
        return Converted(path, shapes, folded)

    def load(self, model: Model, converted: Converted, device: str) -> Run:
        compiled = self.core.compile_model(self.core.read_model(str(converted.path)), device, CONFIG)
        request = compiled.create_infer_request()
        names = {f"{spec.name}:0": spec.name for spec in model.inputs}
        # An input that is assigned to a variable loses its tensor's name, but its node keeps it.
        inputs = [names[min({*port.names, port.node.friendly_name} & names.keys())] for port in compiled.inputs]
        outputs = _output_indices(model, compiled.outputs)

        def run(feeds: Tensors) -> Tensors:
            # With one thread, `infer` swallows a kernel's error and leaves stale outputs. `wait` raises it.
            request.start_async({index: self._tensor(feeds[name]) for index, name in enumerate(inputs)})
            request.wait()
            return {name: self._array(request.get_output_tensor(index)) for name, index in outputs.items()}

        return run

    def lacks_support(self, message: str) -> bool:
        return bool(UNSUPPORTED.search(message))

    def _tensor(self, array: Array) -> Any:
        dtype = dtypes.name_of(array.dtype)
        if dtype == "string":
            return self.ov.Tensor(array.astype(np.bytes_))
        # numpy has no bf16 of its own, so OpenVINO shows such a tensor as raw bits labelled float16.
        tensor = self.ov.Tensor(self.ov.Type.bf16 if dtype == "bfloat16" else self.ov.Type(array.dtype), array.shape)
        tensor.data.view(array.dtype)[...] = array
        return tensor

    def _array(self, tensor: Any) -> Array:
        if tensor.element_type == self.ov.Type.string:
            return dtypes.as_array(tensor.bytes_data, "string").reshape(tuple(tensor.shape))
        array = np.array(tensor.data)
        return array.view(dtypes.numpy_dtype("bfloat16")) if tensor.element_type == self.ov.Type.bf16 else array


def _output_indices(model: Model, ports: Sequence[Any]) -> dict[str, int]:
    """Outputs that are one tensor share their names. A port with none of ours is kept, to be counted."""
    wanted = {f"{spec.name}:0": spec.name for spec in model.outputs}
    return {
        name: index
        for index, port in enumerate(ports)
        for name in [wanted[tensor] for tensor in _names(port) if tensor in wanted] or [f"port {index}"]
    }


def _names(port: Any) -> set[str]:
    """An output that is an input too has only the input's name, and its own on the Result node."""
    return {*port.names, port.node.friendly_name}


def _shape(shape: Any) -> Shape:
    return None if shape.rank.is_dynamic else tuple(size.get_length() if size.is_static else None for size in shape)
