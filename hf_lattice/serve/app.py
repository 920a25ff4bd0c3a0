"""The FastAPI application: the token, the body's limit and errors around the routes."""

import logging
import re
import secrets
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, get_type_hints

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hf_lattice import __version__
from hf_lattice.search.index import SearchIndex
from hf_lattice.serve.batching import Batcher
from hf_lattice.serve.connections import lingering, while_connected
from hf_lattice.serve.limits import Limits
from hf_lattice.serve.metrics import Endpoint, Metrics
from hf_lattice.serve.models import Models, Served
from hf_lattice.serve.routes import Service
from hf_lattice.serve.schemas import Error

logger = logging.getLogger(__name__)

_MAX_CALLS = 2  # More only split the batches further, and wait for the interpreter's lock.
_SURROGATE = re.compile("Invalid JSON.* hex escape")  # All that pydantic says of one.
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
_ERRORS = {
    400: "The body is not JSON",
    401: "The bearer token is missing or wrong",
    413: "The body is too large, or has or asks for too many items",
    422: "A field is missing or wrong, or a pattern ran out of time on a text",
    429: "The queue is full",
    503: "A bundled model cannot be loaded",
}


def create_app(
    model: Served | Sequence[Served] | None = None,
    index: SearchIndex | None = None,
    *,
    token: str | None = None,
    limits: Limits | None = None,
    **options: object,
) -> FastAPI:
    """
    Args:
        model: A tagger, a matcher, a masker, or a list with at most one of each. A bundled model does what they do not.
        index: If it was loaded from a folder, it is loaded again when that changes.
        token: The bearer token that every POST needs.
        options: `words`, `patterns`, `device` and `batch_size` for the bundled models.
    """
    limits, given = limits or Limits(), [model] if isinstance(model, Served) else list(model or ())
    models = Models(given, index, **options)
    batcher = Batcher(limits.max_queue, min(_MAX_CALLS, models.workers))
    routes = Service(models, limits, batcher).routes()
    metrics, max_bytes = Metrics(batcher.waiting), limits.max_body_bytes
    # FastAPI's documentation pages would load their scripts from other hosts.
    app = FastAPI(title="hf-lattice", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(lingering)

    @app.head("/health", include_in_schema=False)
    @app.get("/health", summary="Whether the server is up, its models and its POST routes")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "models": models.names, "routes": list(routes)}

    app.get("/metrics", summary="Counts and timings, for Prometheus", response_class=Response)(metrics.report)

    @app.exception_handler(HTTPException)
    async def no_route(_: Request, error: HTTPException) -> JSONResponse:
        return _error(
            error.status_code, f"{error.detail}; this server takes POST at {', '.join(routes)}", error.headers
        )

    class Guarded(APIRoute):
        """FastAPI only describes it: its own handler would read a body of any size, and before the token."""

        def get_route_handler(self) -> Endpoint:
            return metrics.counted(self.path, _endpoint(self.endpoint, token, max_bytes))

    errors: dict[int | str, Any] = {status: {"model": Error, "description": text} for status, text in _ERRORS.items()}
    bearer = [Depends(HTTPBearer())] if token else []
    for path, answer in routes.items():
        app.router.add_api_route(
            path, answer, methods=["POST"], responses=errors, dependencies=bearer, route_class_override=Guarded
        )
    return app


def _endpoint(answer: Callable[..., Awaitable[object]], token: str | None, max_bytes: int) -> Endpoint:
    schema = get_type_hints(answer)["body"]

    async def endpoint(request: Request) -> JSONResponse:
        try:
            _check_token(request, token)
            body = schema.model_validate_json(await _read(request, max_bytes))
            return JSONResponse(await while_connected(request, answer(body)))
        except HTTPException as refusal:
            return _error(refusal.status_code, refusal.detail)
        except ValidationError as error:
            problems = error.errors(include_input=False)
            return _error(400 if problems[0]["type"] == "json_invalid" else 422, "; ".join(map(_cause, problems[:5])))
        except ValueError as error:
            return _error(422, str(error))
        except ClientDisconnect:
            return _error(499, "the client has gone")  # Only the metrics see this status, which is nginx's.
        except Exception as error:
            # The exception's own message may quote the text, so only its type and place are logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s failed with %s:\n%s", answer.__name__, type(error).__name__, place)
            return _error(500, f"the server failed with {type(error).__name__}")

    return endpoint


def _check_token(request: Request, token: str | None) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if token and not (scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), token.encode())):
        raise HTTPException(401, "this server needs the header `Authorization: Bearer TOKEN`, with its token")


async def _read(request: Request, limit: int) -> bytearray:
    """A body that is too large is refused as soon as its header, or the part that has come, shows it."""
    too_large, body = HTTPException(413, f"the body is over the limit of {limit} bytes"), bytearray()
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return body.removeprefix(b"\xef\xbb\xbf")  # Windows tools save JSON with a byte order mark.


def _cause(problem: ErrorDetails) -> str:
    hint = "; a text holds a lone surrogate, such as half of an emoji" * bool(_SURROGATE.search(problem["msg"]))
    return f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}{hint}"


def _error(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": message}, status, headers or _HEADERS.get(status))
