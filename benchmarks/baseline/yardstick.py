"""The pytest plugin that goes with the stand-in harness."""

import sys

import pytest

sys.modules["openvino_telemetry"] = None


def pytest_generate_tests(metafunc):
    metafunc.parametrize("ie_device,precision,ir_version", [("CPU", "FP32", 11)])


@pytest.fixture
def temp_dir(tmp_path):
    return str(tmp_path)
