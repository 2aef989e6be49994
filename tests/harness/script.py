"""A model that plays the steps of whichever script is tagged in the newest message."""

import asyncio
import re

from tests.fakes.model.exchange import content_text
from tests.fakes.waiting import PATIENCE


class Script:
    """A step is anything that the fake model can reply, or a function of the request. After the last it says `done`."""

    def __init__(self, number, steps):
        self.tag, self.steps = f"tag{number}x", steps
        self.done = f"done {self.tag}"
        self.requests = []
        self.message = None

    @property
    def results(self):
        """The tool results that the model saw last."""
        return [result.text for result in self.requests[-1].tool_results]

    @property
    def answers(self):
        return [message for message in self.message.chat.replies if self.done in message.text]

    async def answered(self):
        chat = self.message.chat
        assert await chat.changed.until(lambda: self.answers), f"no {self.done!r} among {chat.replies}"
        return self.answers[0]


class Hold:
    """A step that keeps the model's call open until `release()`, and then gives `reply`, by default `done`."""

    def __init__(self, reply=None):
        self.reply = reply
        self._reached, self._released = asyncio.Event(), asyncio.Event()

    async def wait(self, script):
        self._reached.set()
        await self._released.wait()
        return self.reply or script.done

    async def reached(self):
        await asyncio.wait_for(self._reached.wait(), PATIENCE)

    def release(self):
        self._released.set()


class Director:
    """The fake model's behaviour. `roles` answers by model name, for an auditor and the like."""

    def __init__(self):
        self.scripts, self.roles = {}, {}

    def script(self, *steps):
        script = Script(len(self.scripts), steps)
        self.scripts[script.tag] = script
        return script

    def __call__(self, request):
        if request.model in self.roles:
            return self.roles[request.model](request)
        taken = 0
        for message in reversed(request.messages):
            if message["role"] == "user" and (tags := re.findall(r"tag\d+x", content_text(message["content"]))):
                return self.play(self.scripts[tags[-1]], taken, request)
            taken += bool(message.get("tool_calls"))
        return "unscripted"

    @staticmethod
    def play(script, taken, request):
        """The reply of a script that has had `taken` steps."""
        script.requests.append(request)
        step = script.steps[taken] if taken < len(script.steps) else script.done
        return step.wait(script) if isinstance(step, Hold) else step(request) if callable(step) else step
