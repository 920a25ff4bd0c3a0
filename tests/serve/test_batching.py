import asyncio
import threading

import pytest
from starlette.exceptions import HTTPException

from hf_lattice.serve.batching import LONG_REQUEST, PART, Batcher


class Model:
    """Records its calls. It waits at the text "slow" until it is let go, and fails at "bad"."""

    def __init__(self):
        self.calls, self.entered, self.go = [], threading.Event(), threading.Event()

    def __call__(self, texts, end=""):
        self.calls.append(list(texts))
        if "slow" in texts:
            self.entered.set()
            assert self.go.wait(60)
        if "bad" in texts:
            raise ValueError("bad")
        return [text.upper() + end for text in texts]

    async def occupy(self, batcher, size=1):
        task = asyncio.create_task(batcher.run(self, ["slow"], [size]))
        await asyncio.to_thread(self.entered.wait, 60)
        return task


def test_waiting_requests_share_a_call_if_their_options_agree():
    async def run():
        batcher = Batcher(9)
        requests = [
            batcher.run(model, ["a", "b"], [1, 1]),
            batcher.run(model, ["c"], [1]),
            batcher.run(model, ["d"], [1], end="!"),
        ]
        return await asyncio.gather(*requests)

    model = Model()
    assert asyncio.run(run()) == [["A", "B"], ["C"], ["D!"]]
    assert model.calls == [["a", "b", "c"], ["d"]]


def test_a_bad_request_fails_alone():
    async def run():
        batcher, model = Batcher(9), Model()
        return await asyncio.gather(
            *(batcher.run(model, [text], [1]) for text in ("a", "bad", "b")), return_exceptions=True
        )

    first, second, third = asyncio.run(run())
    assert (first, type(second), third) == (["A"], ValueError, ["B"])


def test_a_long_request_does_not_hold_up_a_short_one():
    async def run():
        batcher, model = Batcher(9), Model()
        long = await model.occupy(batcher, LONG_REQUEST + 1)
        assert await batcher.run(model, ["a"], [1]) == ["A"] and not long.done()
        model.go.set()
        assert await long == ["SLOW"]

    asyncio.run(run())


def test_a_second_thread_answers_while_the_first_is_busy():
    async def run():
        batcher, model = Batcher(9, threads=2), Model()
        first = await model.occupy(batcher)
        assert await batcher.run(model, ["a"], [1]) == ["A"] and not first.done()
        model.go.set()
        assert await first == ["SLOW"]

    asyncio.run(run())


def test_a_full_queue_refuses_at_once_and_then_recovers():
    async def run():
        batcher, model = Batcher(1), Model()
        running = await model.occupy(batcher)
        waiting = asyncio.create_task(batcher.run(model, ["a"], [1]))
        await asyncio.sleep(0)
        with pytest.raises(HTTPException, match="limit of 1 requests") as refusal:
            await batcher.run(model, ["b"], [1])
        assert refusal.value.status_code == 429
        model.go.set()
        assert (await running, await waiting, await batcher.run(model, ["c"], [1])) == (["SLOW"], ["A"], ["C"])

    asyncio.run(run())


def test_a_cancelled_request_loses_its_place_and_its_remaining_parts():
    async def run():
        batcher = Batcher(1)
        long = asyncio.create_task(batcher.run(model, ["slow", "a", "b"], [PART] * 3))
        await asyncio.to_thread(model.entered.wait, 60)
        waiting = asyncio.create_task(batcher.run(model, ["c"], [PART]))
        await asyncio.sleep(0)
        assert batcher.waiting() == 1
        long.cancel(), waiting.cancel()
        await asyncio.wait([long, waiting])
        model.go.set()
        assert await batcher.run(model, list("defg"), [PART // 2 - 1] * 4) == list("DEFG")

    model = Model()
    asyncio.run(run())
    assert model.calls == [["slow"], ["d", "e"], ["f", "g"]]
