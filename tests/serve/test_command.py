import json
import os
import socket
import subprocess
import sys
from http.client import HTTPResponse

import httpx
import pytest

from hf_lattice.serve import server as serving_module
from tests.runtime.conftest import cli  # noqa: F401
from tests.runtime.test_locating import EXPORTS
from tests.serve.conftest import running


def test_the_starter_is_served_without_torch_and_finishes_its_work_on_sigterm():
    script = (
        "import sys; from hf_lattice.cli.main import main\n"
        "status = main(['serve', '--port', '0', '--patterns', 'email'])\n"
        "print(status, sorted({'torch', 'transformers'} & sys.modules.keys()))"
    )
    environment = os.environ | {"HF_LATTICE_TOKEN": "open"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as server:
        try:
            url = httpx.URL(server.stderr.readline().split()[-1])
            assert url.host == "127.0.0.1"
            assert httpx.post(url.join("/tag?q=secret"), json={"texts": ["a"]}, timeout=60).status_code == 401
            body = json.dumps({"texts": ["鲁迅生于绍兴，邮箱secret@example.com"]}).encode()
            head = f"POST /tag HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer open\r\nContent-Length: {len(body)}\r\n"
            with socket.create_connection((url.host, url.port), 60) as connection:
                connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
                assert b"100 Continue" in connection.recv(99)
                server.terminate()
                while _is_listening(url):
                    pass
                connection.sendall(body)
                response = HTTPResponse(connection)
                response.begin()
                words = [entity["word"] for entity in json.load(response)["results"][0]]
            assert words == ["鲁迅", "绍兴", "secret@example.com"]
            output, log = server.communicate(timeout=60)
        finally:
            server.kill()
    assert output == "0 []\n" and "secret" not in log


def test_sigterm_ends_it_despite_a_stalled_client_and_a_model_that_never_returns():
    script = (
        "import threading; from hf_lattice import Tagger; from hf_lattice.cli.main import main\n"
        "from hf_lattice.serve import server\n"
        "assert server.GRACE_SECONDS < 30; server.GRACE_SECONDS = 0.5\n"
        "Tagger.__call__ = lambda *_, **__: print('busy', flush=True) or threading.Event().wait()\n"
        "main(['serve', '--port', '0'])"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as server:
        try:
            address = ("127.0.0.1", httpx.URL(server.stderr.readline().split()[-1]).port)
            with socket.create_connection(address) as stalled, socket.create_connection(address) as busy:
                head = b"POST /tag HTTP/1.1\r\nHost: x\r\nContent-Length: 15\r\n\r\n"
                stalled.sendall(head)
                busy.sendall(head + b'{"texts":["a"]}')
                assert server.stdout.readline() == "busy\n"
                server.terminate()
                assert "requests unfinished" in server.communicate(timeout=60)[1] and server.returncode == 0
        finally:
            server.kill()


@pytest.fixture
def started(monkeypatch):
    """Stands in for the listener, so that nothing is bound. Holds each application and its host."""
    calls = []
    monkeypatch.delenv("HF_LATTICE_TOKEN", raising=False)
    monkeypatch.setattr(serving_module, "serve", lambda app, host, port: calls.append((app, host)))
    return calls


def test_any_host_but_loopback_needs_a_token_or_a_flag(cli, started, monkeypatch):  # noqa: F811
    for host in ("0.0.0.0", "::", "", "0", "192.0.2.1", "localhost.example"):
        assert "set HF_LATTICE_TOKEN" in cli.fails("serve", "--host", host) and not started
    for flags in (["127.0.0.2"], ["::1"], ["localhost"], ["::", "--allow-unauthenticated"]):
        cli("serve", "--host", *flags)
    monkeypatch.setenv("HF_LATTICE_TOKEN", "open")
    cli("serve", "--host", "0.0.0.0")
    assert [host for _, host in started] == ["127.0.0.2", "::1", "localhost", "::", "0.0.0.0"]
    assert "cannot go with a token" in cli.fails("serve", "--allow-unauthenticated")


def test_a_tagger_and_a_matcher_can_both_be_named(cli, started):  # noqa: F811
    cli("serve", "--model", EXPORTS / "gmn", "--model", EXPORTS / "cgn", "--patterns", "phone")
    with running(started[0][0]) as client:
        assert {"tagger": "cgn", "matcher": "gmn"}.items() <= client.get("/health").json()["models"].items()
        assert client.post("/tag", json={"texts": ["13800138000"]}).json()["results"][0][0]["label"] == "PHONE"
    assert "a server has one tagger" in cli.fails("serve", "--model", "starter", "--model", EXPORTS / "cgn")


def _is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex((url.host, url.port)) == 0


def test_a_mistake_gets_one_message(cli, monkeypatch):  # noqa: F811
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen on 127.0.0.1" in cli.fails("serve", "--port", taken.getsockname()[1])
    assert "--max-queue must be 1 or more" in cli.fails("serve", "--max-queue", "0")
    monkeypatch.setenv("HF_LATTICE_TOKEN", "")
    assert "set but empty" in cli.fails("serve")
