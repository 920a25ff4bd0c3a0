import pytest
import torch


@pytest.fixture(autouse=True)
def exact_gpu(monkeypatch):
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
