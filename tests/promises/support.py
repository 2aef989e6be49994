"""Steps that the tests of several promises share."""

import asyncio

from gateway.storage.db.tables import AuditEntry
from tests.fakes import ToolCall
from tests.fakes.waiting import PATIENCE

READ = ToolCall("read_page", {"name": "news"})
REFUND = ToolCall("refund", {"order": 17, "amount": 20})


def team(site, *seats, strategy="sequential", goal="Do your part."):
    """A launch whose seats each play a list of steps, and are lent the tools that those call."""

    def seat(number, steps):
        script = site.director.script(*steps)
        site.director.roles[f"seat{number}"] = lambda request: site.director.play(
            script, sum(bool(message.get("tool_calls")) for message in request.messages), request
        )
        member = {"instructions": "Work.", "model": site.model.settings | {"name": f"openai/seat{number}"}}
        tools = sorted({step.name for step in steps if isinstance(step, ToolCall)})
        return script, member, {"role": f"seat{number}", "agentKey": f"seat{number}", "tools": tools}

    scripts, members, requests = zip(*map(seat, range(len(seats)), seats), strict=True)
    site.seeds["shop"]["agencies"] = {"launch": True, "members": {f"seat{n}": each for n, each in enumerate(members)}}
    return ToolCall("launch_agency", {"goal": goal, "seats": requests, "strategy": strategy}), scripts


async def afresh(site, room):
    await room.say(room.platform.user("ana"), "new", mention=True)
    await room.expect(lambda message: "afresh" in message.text)


async def finished(site, room, user, *steps, **how):
    turn = await site.ask(room, user, *steps, **how)
    await turn.answered()
    await site.settle()
    await site.runtime.settle()
    return turn


async def entered(site, gate):
    await asyncio.wait_for(site.ledger.entered[gate].wait(), PATIENCE)


async def command(site, *arguments):
    """In a thread, since some commands run an event loop of their own."""
    return await asyncio.to_thread(site.cli, *arguments)


def actions(site):
    return [entry.action for entry in site.rows(AuditEntry, order="seq")]


def stored(site):
    return b"".join(path.read_bytes() for path in (site.folder / ".seedgate").rglob("*") if path.is_file())
