"""A seed that forges, and a judge whose answers a test can set."""

import asyncio
import json

from tests.fakes import ToolCall

SHOUT = "function execute(input) { return { text: input.word.toUpperCase() }; }"
LOOK = {"tool": "lookup_order", "input": {"order": "$input.order"}}
NOTE = {"tool": "add_note", "input": {"text": "$input.why"}}
REFUND = {"tool": "refund", "input": {"order": "$input.order", "amount": 20}}
PERSIST = {"persist_sandbox_source": True}
AT_ONCE = {"promotion_threshold": {"uses": 1}}


def verdict(approved=True, **more):
    ratings = {"confidence": 0.9, "safety": 1, "correctness": 1, "determinism": 1, "bounded": 1}
    return json.dumps({"approved": approved, **ratings, "reasoning": "I read it.", **more})


def sandbox(name, code=SHOUT, allowlist=(), **more):
    implementation = {"mode": "sandbox", "code": code, "allowlist": list(allowlist)}
    return ToolCall("forge_tool", {"name": name, "implementation": implementation, **more})


def compose(name, *steps, **more):
    return ToolCall("forge_tool", {"name": name, "implementation": {"mode": "compose", "steps": steps}, **more})


class Smiths:
    """`judged` is the judge's requests. It gives `answers` in order, and after them it approves."""

    def __init__(self, site):
        self.site, self.judged, self.answers = site, [], []
        site.director.roles["judge"] = self._judge

    def _judge(self, request):
        self.judged.append(request)
        return self.answers.pop(0) if self.answers else verdict()

    async def desk(self, name="smith", emergent=True, **seed):
        usual = {
            "tools": ["lookup_order", "refund", "add_note", "read_page"],
            "models": {"judge": self.site.model.settings | {"name": "openai/judge"}},
            "rules": [{"tool": "add_note", "tier": 1}] * ("tools" not in seed),
        }
        return await self.site.desk(name=name, emergent=emergent, **usual | seed)

    async def turn(self, room, *calls):
        """A whole turn, with any promotion that follows from it."""
        turn = await self.site.ask(room, "ana", *calls)
        await turn.answered()
        await self.site.settle()
        await self.site.runtime.settle()
        return turn

    async def results(self, room, *calls):
        return (await self.turn(room, *calls)).results[-len(calls) :]

    async def offered(self, room):
        return list((await self.turn(room)).requests[-1].tools)

    async def new(self, room):
        await room.say(room.platform.user("ana"), "new", mention=True)
        await room.expect(lambda message: "afresh" in message.text)

    async def cli(self, *arguments):
        return await asyncio.to_thread(self.site.cli, "emergent", *arguments)

    async def scopes(self):
        return {row["name"]: row["scope"] for row in await self.cli("list") if row["active"]}

    def stored(self):
        return b"".join(path.read_bytes() for path in (self.site.folder / ".seedgate").rglob("*") if path.is_file())
