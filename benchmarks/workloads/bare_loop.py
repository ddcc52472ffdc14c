"""The floor under any harness: each classic graph built, converted, saved, read, compiled and run, unchecked."""

import sys
import tempfile
from pathlib import Path

sys.modules["openvino_telemetry"] = None

import classic  # noqa: E402
import openvino  # noqa: E402

core = openvino.Core()
for name in classic.GRAPHS:
    for size in classic.SIZES:
        with tempfile.TemporaryDirectory() as folder:
            source, ir = Path(folder, "model.pb"), Path(folder, "model.xml")
            source.write_bytes(classic.build(name, size).SerializeToString())
            openvino.save_model(openvino.convert_model(source), ir, compress_to_fp16=False)
            core.compile_model(core.read_model(ir), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})()
