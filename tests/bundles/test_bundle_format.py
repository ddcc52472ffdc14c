import hashlib
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from failed_checks import RAMP, bundle_of, case_of, files_of

from layercheck.bundles import literals, packing, tensors
from layercheck.bundles.manifest import BUNDLE_LIMIT
from layercheck.bundles.migration import from_format_1
from layercheck.bundles.reading import read_bundle
from layercheck.core import dtypes
from layercheck.core.case import Requirements
from layercheck.core.errors import BadInputError
from layercheck.core.inputs import default_values
from layercheck.core.target import Target
from layercheck.pipeline.runner import check

FORMAT_1 = Path(__file__).with_name("format_1")
AWKWARD = [
    *(default_values(np.random.default_rng(0), dtype, shape) for dtype in dtypes.ALL for shape in [(), (2, 0), (2, 3)]),
    dtypes.as_array([b"\0", b"a\0\0", b"", b"\xff$", b"'\"\n"], "string"),
    *(dtypes.as_array([np.nan, -np.inf, -0.0, 1e-40, 3e38], dtype) for dtype in dtypes.INEXACT),
    np.uint64([2**64 - 1]),
    np.int64([-(2**63)]),
]


def spelt(array):
    return array.dtype, array.shape, repr(array.tolist())


def test_every_tensor_survives_the_file_and_both_spellings_in_a_script(tmp_path):
    index, content = tensors.encode({"set": {f"x/{number}": array for number, array in enumerate(AWKWARD)}})
    (tmp_path / "inputs.npz").write_bytes(content)
    scope = {"np": np, "tf": tf, "nan": np.nan, "inf": np.inf, "HERE": tmp_path}
    decoded = tensors.decode(index, content)["set"]
    for array, (name, stored) in zip(AWKWARD, index["set"].items(), strict=True):
        assert spelt(decoded[name]) == spelt(array)
        assert spelt(eval(literals.tensor_literal(array), scope)) == spelt(array)
        assert spelt(eval(literals.tensor_from_file("inputs.npz", stored), scope)) == spelt(array)


def test_a_bundle_gives_back_its_case(workers, tmp_path):
    options = {"golden": [-RAMP], "shapes": [(None, 3)], "timeout": 9.0, "shape": (None, 3), "name": "fault__zeros"}
    case = case_of(tf.negative, RAMP, RAMP[:1], **options)
    path = bundle_of(case, workers, tmp_path)
    bundle = read_bundle(path)
    assert repr(bundle.case) == repr(case)
    assert (bundle.manifest.seed, bundle.manifest.versions["faulty-backend"]) == (7, "1.0")
    np.testing.assert_array_equal(
        [*bundle.expected["set0"].values(), *bundle.actual["set0"].values()], [-RAMP, 0 * RAMP]
    )
    assert sorted(file.name for file in (path / "converted").iterdir()) == ["model.bin", "model.xml"]
    assert not (path / "repro.py").exists()
    assert "this backend has no template" in (path / "issue.md").read_text()


def test_the_first_format_stays_readable():
    bundle = read_bundle(FORMAT_1)
    assert (bundle.manifest.format, bundle.manifest.headline.explanation) == (1, "integers are narrowed to 32 bits")
    assert bundle.case.ops == ("AddV2", "Const", "Placeholder")
    assert bundle.case.input_sets["set0"]["x"].tolist() == [1, 2**40]
    assert [value.tolist() for value in bundle.actual["set0"].values()] == [[2, 1]]


@pytest.mark.parametrize(
    "fault", ["zeros", "nan", "wider_dtype", "extra_axis", "no_outputs", "one_extra", "shape_lie", "rank_lie"]
)
def test_a_mismatch_of_the_first_format_gets_the_signature_that_it_has_today(workers, fault):
    (failure,) = check(case_of(tf.negative, RAMP, name=f"fault__{fault}"), workers["faulty"]).verdict.failures
    old = {"checks": {}, "expect": {}, "failures": [{"outcome": "mismatch", "message": failure.message}]}
    (migrated,) = from_format_1(old)["failures"]
    assert (migrated["kind"], migrated["detail"]) == (failure.kind, failure.detail)


@pytest.mark.parametrize("mishap", ["error", "crash", "hang"])
def test_a_conversion_that_fails_only_the_second_time_still_gives_a_bundle(workers, mishap):
    checked = check(case_of(tf.negative, RAMP, name="fault__zeros"), workers["faulty"])
    unlucky = case_of(tf.negative, RAMP, name=f"fault__{mishap}_in_convert", timeout=0.5 if mishap == "hang" else 60)
    files = packing.pack(replace(checked, case=unlucky), Target("faulty"), 0, workers["faulty"])
    assert "a second conversion ended in" in files["issue.md"].decode()
    assert not any(name.startswith("converted") for name in files)


def test_what_a_replay_does_not_need_is_left_out_to_fit(workers, monkeypatch):
    monkeypatch.setattr(packing, "BUNDLE_LIMIT", packing.ROOM_FOR_TEXT + 6000)
    files = files_of(case_of(tf.negative, np.ones(1000, np.float32), name="fault__zeros"), workers)
    assert {"graph.pb", "inputs.npz"} <= files.keys() and "expected.npz" not in files
    assert "expected.npz is left out" in files["bundle.json"].decode()


def test_text_from_a_test_stays_inside_its_fence(workers):
    case = case_of(tf.negative, RAMP, name="fault__zeros", requirements=Requirements(refused=True))
    issue = files_of(replace(case, name="a\n```\n<b>"), workers)["issue.md"].decode()
    assert "a\n```\n<b>\n````\n" in issue


def rewrite(path, name, content):
    """Changes a file and its checksum, as only a deliberate edit would."""
    (path / name).write_bytes(content)
    amend(path, lambda manifest: manifest["sha256"].update({name: hashlib.sha256(content).hexdigest()}))


def amend(path, change):
    manifest = json.loads((path / "bundle.json").read_text())
    change(manifest)
    (path / "bundle.json").write_text(json.dumps(manifest))


def inputs_holding(array, save=np.savez):
    content = io.BytesIO()
    save(content, **{"0-set0-x": array})
    return content.getvalue()


def with_python_op(path):
    graph = tf.compat.v1.GraphDef.FromString((path / "graph.pb").read_bytes())
    graph.node.add(name="hook", op="PyFunc")
    rewrite(path, "graph.pb", graph.SerializeToString())


DAMAGE = {
    "no such folder": shutil.rmtree,
    "has no bundle.json": lambda path: (path / "bundle.json").unlink(),
    "is not JSON": lambda path: (path / "bundle.json").write_text('{"format": 1'),
    "damaged: maximum recursion": lambda path: (path / "bundle.json").write_text("[" * 100_000),
    "Expected `object`": lambda path: (path / "bundle.json").write_text("[]"),
    "newer than": lambda path: (path / "bundle.json").write_text('{"format": 3}'),
    "Expected `int`": lambda path: amend(path, lambda manifest: manifest.update(seed="x")),
    "does not describe": lambda path: amend(path, lambda manifest: manifest.update(checks={})),
    "secret' is missing": lambda path: amend(path, lambda manifest: manifest["tensors"].update({"../secret": {}})),
    "inputs.npz' is missing": lambda path: (path / "inputs.npz").unlink(),
    "graph.pb does not match": lambda path: (path / "graph.pb").write_bytes(b""),
    "Error parsing": lambda path: rewrite(path, "graph.pb", b"\xff\xff"),
    "not a zip": lambda path: rewrite(path, "inputs.npz", b"PK"),
    "allow_pickle=False": lambda path: rewrite(path, "inputs.npz", inputs_holding(np.array([print]))),
    "holds float32": lambda path: rewrite(path, "inputs.npz", inputs_holding(RAMP)),
    "limit of 64 MiB": lambda path: (path / "actual.npz").write_bytes(bytes(BUNDLE_LIMIT)),
    "unpacks to more": lambda path: rewrite(
        path, "inputs.npz", inputs_holding(np.zeros(BUNDLE_LIMIT, np.int8), np.savez_compressed)
    ),
    "'hook' is a 'PyFunc'": with_python_op,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_bundle_is_refused_in_one_line(tmp_path, cause):
    path = shutil.copytree(FORMAT_1, tmp_path / "bundle")
    DAMAGE[cause](path)
    with pytest.raises(BadInputError, match=cause) as refusal:
        read_bundle(path)
    assert "\n" not in str(refusal.value)
