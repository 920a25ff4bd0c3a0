import gc
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# A process imports remote code from one folder only, so all its tests share this one.
_MODULES = tempfile.TemporaryDirectory(prefix="hf-lattice-modules-")
os.environ["HF_MODULES_CACHE"] = _MODULES.name

import torch  # noqa: E402  (It reads the number of threads on import.)

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    gc.freeze()  # Trainer collects garbage at each start, which would walk all that the libraries have imported.


def pytest_sessionfinish():
    gc.unfreeze()


@pytest.fixture(scope="session")
def real_data():
    """The folder of published corpora that HF_LATTICE_DATA names."""
    folder = os.environ.get("HF_LATTICE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set HF_LATTICE_DATA to run the tests on published corpora")
    return Path(folder)
