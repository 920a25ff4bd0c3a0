"""What `/metrics` reports. A label is a route or a status, and never anything that a client wrote."""

from collections.abc import Callable, Coroutine

from fastapi import Request, Response
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import choose_encoder

Endpoint = Callable[[Request], Coroutine[None, None, Response]]


class Metrics:
    """Each application has its own registry, so it can be mounted in a program that has metrics too."""

    def __init__(self, waiting: Callable[[], int]) -> None:
        self._registry = registry = CollectorRegistry()
        self._requests = Counter("hf_lattice_requests", "POST requests", ["route", "status"], registry=registry)
        self._seconds = Histogram("hf_lattice_request_seconds", "Time to answer", ["route"], registry=registry)
        Gauge("hf_lattice_queued_requests", "Requests that wait for a model", registry=registry).set_function(waiting)
        ProcessCollector(registry=registry)

    def counted(self, route: str, endpoint: Endpoint) -> Endpoint:
        seconds = self._seconds.labels(route)

        async def counting(request: Request) -> Response:
            with seconds.time():
                response = await endpoint(request)
            self._requests.labels(route, response.status_code).inc()
            return response

        return counting

    async def report(self, request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(self._registry), media_type=media_type)
