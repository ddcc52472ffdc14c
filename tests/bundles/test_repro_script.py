"""Each script must pass where the runtime is right, and fail once its answer is spoilt."""

import json
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
import tensorflow as tf
from failed_checks import RAMP, case_of

from layercheck.bundles.packing import pack
from layercheck.bundles.store import BundleStore
from layercheck.core import dtypes
from layercheck.core.case import Requirements
from layercheck.core.execution import Execution
from layercheck.core.target import Target
from layercheck.core.verdict import Failure, Kind, Outcome, Stage, Verdict
from layercheck.graphs.reference import Reference
from layercheck.pipeline.result import CheckResult

BACKENDS = ["openvino", "onnxruntime", *["litert"] * bool(find_spec("ai_edge_litert"))]
RUNNER = """
import json, runpy, sys
sys.modules["layercheck"] = None
ends = {}
for path in sys.argv[2:]:
    try:
        runpy.run_path(path)
        ends[path] = "passes"
    except (SystemExit, Exception) as error:
        ends[path] = f"{type(error).__name__}: {error}"
json.dump(ends, open(sys.argv[1], "w"))
"""
WRONG = Failure(Outcome.MISMATCH, Stage.RUN, "planted", "set0", kind=Kind.VALUES)
WRONG_SHAPE = Failure(Outcome.MISMATCH, Stage.CONVERT, "planted", output="Neg:0", kind=Kind.INFERRED_SHAPE)
NOT_FOLDED = Failure(Outcome.MISMATCH, Stage.CONVERT, "planted", kind=Kind.NOT_FOLDED)
LARGE = np.linspace(-3, 3, 4000, dtype=np.float32)
QUOTES = b"\"\"\" ''' \\ {{ 1 }} ```"


def scenario(function, value=RAMP, failure=WRONG, only=BACKENDS, ends="passes", **options):
    return function, value, failure, only, ends, options


SCENARIOS = {
    "floats": scenario(lambda x: (tf.tanh(x), x > 0)),
    "half": scenario(lambda x: x * RAMP, precision="FP16"),
    "from files": scenario(lambda x: x * LARGE, LARGE),
    "unknown size": scenario(tf.negative, shape=(None, 3)),
    "no inputs": scenario(lambda x: tf.negative(RAMP)),
    "strings": scenario(lambda x: tf.concat([x, [QUOTES]], 0), dtypes.as_array(["é"], "string"), only=["onnxruntime"]),
    "moved strings": scenario(
        lambda x: tf.gather(x, [1, 0]), dtypes.as_array([QUOTES, "é"], "string"), only=BACKENDS[1:]
    ),
    "bf16": scenario(tf.identity, dtypes.as_array(RAMP, "bfloat16"), only=["openvino"]),
    "cast": scenario(lambda x: tf.cast(x, tf.int32), np.float32([1.5, -2.5, 1e20])),
    "unordered": scenario(lambda x: tf.math.top_k(x, 2, sorted=False)),
    "random": scenario(lambda x: tf.random.uniform([500]), only=["onnxruntime"]),
    "shape": scenario(tf.negative, failure=WRONG_SHAPE, shapes=[(2, 3)]),
    "other shape": scenario(tf.negative, failure=WRONG_SHAPE, shapes=[(None, 3)], ends="FAULT: the inferred shape"),
    "folded": scenario(lambda x: tf.negative(RAMP), failure=NOT_FOLDED),
    "not folded": scenario(tf.negative, failure=NOT_FOLDED, ends="FAULT: the graph was not folded"),
    "accepted": scenario(tf.negative, requirements=Requirements(refused=True), ends="FAULT: the converter took"),
}
RUNS = [(name, backend) for name, each in SCENARIOS.items() for backend in each[3]]


def write_scripts(name, backend, folder):
    """The script as packed, and where it runs the model, a copy whose runtime gives zeros."""
    function, value, failure, _, _, options = SCENARIOS[name]
    case = case_of(function, value, **options)
    expected = {"set0": Reference.of(case)(case.input_sets["set0"])}
    files = pack(CheckResult(case, Verdict((failure,)), expected, Execution()), Target(backend), 0, worker=None)
    files["spoilt.py"] = files["repro.py"].replace(b"list(run(INPUTS))", b"list(map(np.zeros_like, run(INPUTS)))")
    path = BundleStore(folder).save(f"{name} {backend}", files)
    return [str(path / "repro.py"), *[str(path / "spoilt.py")] * (files["spoilt.py"] != files["repro.py"])]


@pytest.fixture(scope="module")
def ends(tmp_path_factory):
    """All run in one process, from which layercheck is hidden, to import TensorFlow once."""
    folder = tmp_path_factory.mktemp("scripts")
    scripts = {run: write_scripts(*run, folder) for run in RUNS}
    paths = [path for each in scripts.values() for path in each]
    subprocess.run([sys.executable, "-c", RUNNER, folder / "ends.json", *paths], check=True, timeout=600)
    by_path = json.loads((folder / "ends.json").read_text())
    return {run: [by_path[path] for path in each] for run, each in scripts.items()}


@pytest.mark.parametrize(("name", "backend"), RUNS)
def test_the_script_tells_right_from_wrong(ends, name, backend):
    as_packed, *spoilt = ends[name, backend]
    assert SCENARIOS[name][4] in as_packed
    runs_the_model = SCENARIOS[name][2] is WRONG and name != "accepted"
    assert [end[:17] for end in spoilt] == ["SystemExit: FAULT"] * runs_the_model


def test_a_small_case_fits_in_the_issue_with_no_attachment():
    case = case_of(tf.negative, RAMP)
    checked = CheckResult(case, Verdict((WRONG,)), {"set0": dict.fromkeys(case.checks, -RAMP)}, Execution())
    files = pack(checked, Target("openvino"), 0, worker=None)
    script, issue = files["repro.py"].decode(), files["issue.md"].decode()
    assert script in issue and "attached" not in issue
    assert script.count("\n") < 100
    assert max(map(script.index, ["openvino_telemetry", "ORT_DISABLE_TELEMETRY"])) < script.index("import numpy")


def test_the_script_first_runs_the_input_set_before_if_its_shapes_differ():
    case = case_of(tf.negative, RAMP, shape=(None, 3))
    ((name, value),) = case.input_sets["set0"].items()
    case = replace(case, input_sets={"before": {name: value[:1]}, **case.input_sets})
    outputs = {set_name: Reference.of(case)(feeds) for set_name, feeds in case.input_sets.items()}
    checked = CheckResult(case, Verdict((WRONG,)), outputs, Execution(outputs=outputs))
    script = pack(checked, Target("openvino"), 0, worker=None)["repro.py"].decode()
    assert 0 < script.index("run(EARLIER)") < script.index("run(INPUTS)")
