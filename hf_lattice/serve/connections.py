"""Clients that leave early, and clients that are still sending when they are refused."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

Result = TypeVar("Result")

_LINGER_SECONDS = 30


async def while_connected(request: Request, work: Awaitable[Result]) -> Result:
    """Cancels the work if the client goes. The body must have been read, so that no other message can come."""
    task, gone = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    gone.add_done_callback(lambda _: task.cancel())
    try:
        return await task
    except asyncio.CancelledError:
        if gone.done():
            raise ClientDisconnect from None
        raise
    finally:
        gone.cancel()


def lingering(app: ASGIApp) -> ASGIApp:
    """Middleware that sends an early answer at once, but discards the rest of the request before it lets go.

    Closing a connection with unread bytes resets it, and the client would see a broken pipe in place of the answer.
    """

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        sending = True

        async def tracked() -> Message:
            nonlocal sending
            message = await receive()
            sending = message.get("more_body", False)
            return message

        async def patient(message: Message) -> None:
            if sending and message["type"] == "http.response.body" and not message.get("more_body"):
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LINGER_SECONDS):
                        while sending:
                            await tracked()
                message = {"type": "http.response.body"}
            await send(message)

        await app(scope, tracked, patient)

    return wrapped
