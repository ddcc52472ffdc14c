"""Builds results files without running anything."""

import itertools
import random

import msgspec
from hypothesis import settings
from hypothesis import strategies as st

from layercheck.core.verdict import Outcome, Stage
from layercheck.results.records import FORMAT, CaseResult, NoVerdict, RunEnd, RunStart, Shard

BACKENDS = ["openvino", "onnxruntime", "litert"]
DTYPES = ["float16", "bfloat16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "bool", "string"]
MARKUP = "</script><!--<script><img src=x onerror=\"document.title='ran'\">[red]|`a` *b* [c](d) \x1b[2J"
QUICK = settings(max_examples=40, derandomize=True, database=None, deadline=None)


def start(shard=None, **fields):
    usual = {"format": FORMAT, "started": "2027-01-01T02:17:00+00:00", "seed": 0, "versions": {"openvino": "1.0"}}
    return RunStart(
        **usual | {"cpu": "x86_64 AVX2", "platform": "linux x86_64"} | fields, shard=shard and Shard(*shard)
    )


def case(op="Add", outcome="pass", *, name="plain", backend="openvino", precision="FP32", dtype="float32", **fields):
    label = f"{op}-{dtype}-{name}"
    test = f"layer_tests/test_ops.py::test_op[{label}-{backend}-{fields.get('device', 'CPU')}-{precision}]"
    usual = {"id": test, "case": label, "device": "CPU", "ops": ["Placeholder", op], "known": False}
    if outcome != "pass":
        usual |= {"stage": Stage.RUN, "failing": [f"{outcome} run"], "message": f"{outcome} at run: {label} went wrong"}
        usual |= {"rerun": f"pytest '{test}' --layer-backend={backend} --layer-precision={precision} --layer-seed=0"}
    return CaseResult(
        op=op, outcome=Outcome(outcome), backend=backend, precision=precision, dtype=dtype, **usual | fields
    )


def broken(test="test_a.py::test_a", message="TensorFlow rejects this graph"):
    return NoVerdict(test=test, status="broken", message=message)


def encode(*records):
    return b"".join(msgspec.json.encode(record) + b"\n" for record in records)


def write_run(path, *records, **start_fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(start(**start_fields), *records, RunEnd(complete=True)))
    return path


def many_cases(count):
    """About 350 ops, with a third of the results failing, each with a message of its own."""
    pick = random.Random(0).choices
    outcomes = ["pass", "unsupported", "mismatch", "error", "crash"]
    groups = list(itertools.product(range(350), DTYPES, BACKENDS))
    fates = pick(outcomes, [66, 28, 3, 2, 1], k=len(groups))
    slots = (
        (n, precision, *each)
        for n in itertools.count()
        for precision in ("FP32", "FP16")
        for each in zip(groups, fates, strict=True)
    )
    for n, precision, (op, dtype, backend), outcome in itertools.islice(slots, count):
        yield case(
            f"Op{op}",
            outcome,
            name=f"shape{n}",
            backend=backend,
            precision=precision,
            dtype=dtype,
            known=outcome != "pass",
        )


def _drawn_case(op, outcome, known, **fields):
    return case(op, outcome, known=known and outcome != "pass", **fields)


any_case = st.builds(
    _drawn_case,
    st.sampled_from(["Add", "Relu"]),
    st.sampled_from(Outcome),
    st.booleans(),
    backend=st.sampled_from(BACKENDS),
    precision=st.sampled_from(["FP32", "FP16"]),
    error=st.sampled_from([0.0, 1e-7, 1e-4]),
)
distinct_cases = st.lists(any_case, min_size=1, max_size=10, unique_by=lambda result: result.id)
