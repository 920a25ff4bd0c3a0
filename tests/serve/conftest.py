import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from hf_lattice.serve.app import create_app
from tests.runtime.conftest import matcher, tagger  # noqa: F401


@contextmanager
def running(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serving():
    """Starts `create_app(...)` on a loopback port, and gives a client of it."""
    with ExitStack() as stack:
        yield lambda *models, **options: stack.enter_context(running(create_app(*models, **options)))
