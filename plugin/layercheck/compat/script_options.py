"""The options that OpenVINO's CI scripts pass.

They are taken out of the arguments rather than registered. A conftest that loads later may define them, and would
clash with a registered option.
"""

import argparse

import pytest

DEFAULT_IR_VERSION = 11
REFUSED = {
    "--use_legacy_frontend": "OpenVINO no longer has that frontend; drop the option to test the current one",
    "--tflite": "layercheck doesn't test OpenVINO's TFLite frontend; to test TFLite models use --layer-backend=litert",
}
_TAKEN = pytest.StashKey[dict[str, object]]()


def take_from(args: list[str], parser: pytest.Parser, config: pytest.Config) -> None:
    passed = {argument.partition("=")[0] for argument in args} & {"--ir_version", "--use_new_frontend", *REFUSED}
    if not passed:
        return
    undefined = passed & {argument.partition("=")[0] for argument in parser.parse_known_and_unknown_args(args)[1]}
    for option in sorted(undefined & REFUSED.keys()):
        raise pytest.UsageError(f"{option} is not supported: {REFUSED[option]}")
    ours = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    if "--ir_version" in undefined:
        ours.add_argument("--ir_version", type=int)
    if "--use_new_frontend" in undefined:
        ours.add_argument("--use_new_frontend", action="store_true")
    try:
        taken, args[:] = ours.parse_known_args(args)
    except argparse.ArgumentError as error:
        raise pytest.UsageError(str(error)) from None
    config.stash[_TAKEN] = vars(taken)


def publish(config: pytest.Config) -> None:
    """Lets `config.getoption` find what was taken."""
    vars(config.option).update(config.stash.get(_TAKEN, {}))


def ir_version(config: pytest.Config) -> int:
    return int(config.getoption("ir_version", None) or DEFAULT_IR_VERSION)
