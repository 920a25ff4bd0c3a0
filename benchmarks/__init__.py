import hf_lattice  # noqa: F401  (It turns ONNX Runtime's telemetry off, before a benchmark imports that.)
