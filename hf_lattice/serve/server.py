"""Running the application under uvicorn."""

import logging
import os
import signal
import socket
import threading

import uvicorn
from fastapi import FastAPI

logger = logging.getLogger(__name__)

GRACE_SECONDS = 20


class _Server(uvicorn.Server):
    """uvicorn's own time limit would leave Python waiting for a thread that is inside a model, which nothing stops."""

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        deadline = threading.Timer(GRACE_SECONDS, _give_up)
        deadline.daemon = True
        deadline.start()
        await super().shutdown(sockets)


def _give_up() -> None:
    logger.warning("Stopped with requests unfinished after %d seconds", GRACE_SECONDS)
    os._exit(0)


def serve(app: FastAPI, host: str, port: int) -> None:
    """Until SIGTERM or Ctrl-C, after which the requests in flight get GRACE_SECONDS. Port 0 takes a free one."""
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise OSError(f"cannot listen on {host}, port {port}: {error}") from error
    # Accepted sockets inherit this. Without it, a response's body waits 40 ms for its header's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # An access log would hold whatever text a client put in a URL.
    server = _Server(uvicorn.Config(app, access_log=False, log_level="warning", ws="none"))
    # uvicorn raises the signal again once it has shut down, and a clean stop should exit with 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    logger.info("Listening on http://%s:%d", f"[{host}]" if is_ipv6 else host, listener.getsockname()[1])
    with listener:
        server.run([listener])
