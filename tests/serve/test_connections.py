"""Clients that leave, or that are still sending, and work that would take too long."""

import json
import socket
import threading
import time
import urllib.request
from urllib.error import HTTPError

import pytest

from hf_lattice import Tagger


@pytest.mark.parametrize(
    ("path", "token", "status"), [("/tag", "open", 413), ("/tag", "shut", 401), ("/x", "open", 404)]
)
def test_a_client_that_is_still_sending_gets_its_refusal(serving, path, token, status):
    """urllib sends all before it reads, and asks for the connection to be closed."""
    url = str(serving(token="open").base_url.join(path))
    request = urllib.request.Request(url, b" " * 20_000_000, {"Authorization": f"Bearer {token}"})
    with pytest.raises(HTTPError) as refusal:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60)
    assert refusal.value.code == status and json.load(refusal.value)["error"]


def test_a_client_that_waits_before_it_sends_is_refused_at_once(serving):
    with socket.create_connection(("127.0.0.1", serving().base_url.port), 20) as connection:
        connection.sendall(b"POST /tag HTTP/1.1\r\nHost: x\r\nContent-Length: 9999999\r\nExpect: 100-continue\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_work_for_a_client_that_has_gone_is_dropped(serving, monkeypatch):
    seen, entered, go = [], threading.Event(), threading.Event()

    def tag(self, texts, **options):
        seen.extend(text[0] for text in texts)
        entered.set()
        assert go.wait(60)
        return [[] for _ in texts]

    monkeypatch.setattr(Tagger, "__call__", tag)
    client, body = serving(), json.dumps({"texts": [letter * 50_000 for letter in "abc"]}).encode()
    with socket.create_connection(("127.0.0.1", client.base_url.port), 60) as connection:
        connection.sendall(b"POST /tag HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        assert entered.wait(60)
    deadline = time.monotonic() + 60
    while 'status="499"' not in client.get("/metrics").text:
        assert time.monotonic() < deadline
    go.set()
    assert client.post("/tag", json={"texts": ["d" * 50_000]}).json() == {"results": [[]]}
    assert seen == ["a", "d"]


def test_a_slow_pattern_fails_its_own_request_alone(serving):
    client, text = serving(patterns={"SLOW": r"(a|aa)+$"}), "a" * 60 + "!"
    for path in ("/tag", "/mask"):
        refused = client.post(path, json={"texts": [text]})
        assert refused.status_code == 422 and "the pattern for SLOW" in refused.json()["error"]
        assert text not in refused.text and client.post(path, json={"texts": ["aa"]}).status_code == 200
