"""Learning to predict difficulty from pixels. Takes arrays and files; imports no Django."""

import howhard  # noqa: F401 - which turns off ONNX Runtime's telemetry, before any module here can load it
