"""Members whose model is a function."""

import asyncio
import json

from tests.fakes.waiting import PATIENCE
from tests.gateway.app.sdk.support import Scripted


def member(*steps, **options):
    return {"instructions": "Help.", "model": Scripted(*steps), **options}


def heard(entry, index=-1):
    return entry["model"].seen(index)


def statuses(answer):
    return [(call.agent, call.status) for call in answer.agent_calls]


def broken():
    raise RuntimeError("the model is down")


def verdict(approved, feedback=""):
    return json.dumps({"approved": approved, "feedback": feedback})


class Hang:
    """A step that never answers."""

    def __init__(self):
        self.reached, self.cancelled = asyncio.Event(), False

    async def __call__(self):
        self.reached.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.cancelled = True


def meeting(count):
    """Makes steps, none of which answers until all have been asked."""
    barrier = asyncio.Barrier(count)

    def step(text):
        async def wait():
            await asyncio.wait_for(barrier.wait(), PATIENCE)
            return text

        return wait

    return step
