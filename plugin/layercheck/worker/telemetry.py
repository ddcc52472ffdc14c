"""OpenVINO and ONNX Runtime report their use unless they are told not to before they are imported."""

ENVIRONMENT = {"ORT_DISABLE_TELEMETRY": "1"}
BLOCKED_MODULE = "openvino_telemetry"
"""With None under this name in sys.modules, OpenVINO uses a stub that sends nothing."""
