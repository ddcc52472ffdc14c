"""The command-line options and ini keys."""

import pytest

VALUES = {
    "backend": ("NAMES", "backends to run on (default: openvino)"),
    "device": ("NAMES", "devices to run on (default: $TEST_DEVICE, or CPU)"),
    "precision": ("NAMES", "FP32, FP16 or both (default: $TEST_PRECISION, or FP32)"),
    "op": ("OPS", "run only the cases of these ops"),
    "seed": ("SEED", "a number, or 'random' (default: 0)"),
    "results": ("FILE", "write each case's result here, as JSON Lines"),
    "known-failures": ("DIR", "the folder of known-failure files (default: known_failures in the rootdir)"),
    "bundles": ("DIR", "where failures leave their bundles (default: .layercheck/bundles in the rootdir)"),
}
FLAGS = {
    "update": "record new failures in the known-failure files, and drop those that are fixed",
    "bundle-known": "write bundles for known failures too",
    "fuse": "convert many catalogue cases as one model, which is faster",
    "replace-common": "use layercheck's `common` package even where the checkout has its own",
}
MARKERS = (
    "precommit: a layer test for every change",
    "precommit_tf_fe: on a layer test, the same as precommit",
    "nightly: a layer test for the nightly job",
    "layer_op(name): the raw op that a layer test is about, for --layer-op and the results file",
    "known_failure(outcome, reason, ...): a layer test that is known to fail in this way",
    "special_xfail(args, reason): xfail the cases of a layer test whose parameters include args",
)


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("layercheck", "layer conformance (lists take commas)")
    for name, (metavar, text) in VALUES.items():
        group.addoption(f"--layer-{name}", metavar=metavar, help=text)
        parser.addini(_key(name), text)
    for name, text in FLAGS.items():
        group.addoption(f"--layer-{name}", action="store_true", default=None, help=text)
        parser.addini(_key(name), text, type="bool", default=False)


def any_option_given(config: pytest.Config) -> bool:
    return any(config.getoption(_key(name)) is not None for name in (*VALUES, *FLAGS))


def _key(name: str) -> str:
    return f"layer_{name.replace('-', '_')}"
