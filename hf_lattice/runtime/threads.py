"""How many threads a model runs on."""

import os


def thread_count(requested: int | None = None) -> int:
    """By default OMP_NUM_THREADS, as in PyTorch, or else the cores within the container's CPU quota."""
    variable = os.environ.get("OMP_NUM_THREADS", "")
    if count := requested or (int(variable) if variable.isdecimal() else 0):
        return count
    from joblib import cpu_count  # Here, since a run of one batch would spend a quarter of its time on this import.

    return cpu_count()
