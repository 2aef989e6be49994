"""Takes a refund from its question, through its card, to the answer, on each platform, in an installed Seedgate.

    python -m tests.installed PATH/TO/bin/seedgate

The gateway is a child process in an empty folder, so it sees only what was installed. This side imports only the
fakes, aiohttp and PyYAML, so the installation's own Python can run it.
"""

import asyncio
import contextlib
import os
import sys
import tempfile
from pathlib import Path

import yaml

from tests.fakes import PLATFORMS, Model, ToolCall

START_PATIENCE = 180  # a first start compiles every module
TOOLS = '''
from seedgate import tool

@tool(category="financial", capabilities=["financial"])
def refund(order: int) -> str:
    """Refund an order."""
    with open("refunds.txt", "a") as refunds:
        print(order, file=refunds)
    return f"Refunded {order}"
'''


def reply(request):
    if not request.tool_results:
        return ToolCall("refund", {"order": 17})
    return f"**{request.tool_results[-1].text}**, see https://example.org/refunds"


def write_project(folder, model, platforms):
    (folder / "seeds").mkdir()
    groups = {}
    for platform in platforms:
        name = platform.name
        groups[name] = {
            "channels": f"{name}:{platform.room('reviews').id}",
            "approvers": f"{name}:user:{platform.user('ravi').id}",
        }
        room = f"{name}:{platform.room('support').id}"
        seed = {"instructions": "Help with orders.", "tools": "refund", "channels": room, "reviewers": name}
        (folder / "seeds" / f"{name}.yaml").write_text(yaml.safe_dump(seed))
    settings = {
        "model": model.settings,
        "http": "off",
        "tools": {"modules": "tools.py"},
        "accounts": {platform.name: platform.settings for platform in platforms},
        "reviewers": groups,
    }
    (folder / "gateway.yaml").write_text(yaml.safe_dump(settings))
    (folder / "tools.py").write_text(TOOLS)
    (folder / "refunds.txt").touch()


async def approve_a_refund(platform, refunds):
    await platform.connected(START_PATIENCE)
    room, before = platform.room("support"), refunds.read_text()

    await room.say(platform.user("ana"), "Please refund order 17.", mention=True)
    card = await platform.room("reviews").expect(lambda message: message.buttons, START_PATIENCE)
    assert refunds.read_text() == before, "it ran before it was approved"

    await card.click(platform.user("ravi"), "Approve")
    answer = await room.expect("Refunded 17, see ")
    assert "https://example.org/refunds" in answer.text, answer
    assert refunds.read_text() == f"{before}17\n", "it did not run exactly once"
    assert not platform.violations, platform.violations
    print(f"{platform.name}: asked, approved, ran once and answered")


async def main(program, folder):
    async with contextlib.AsyncExitStack() as stack:
        model = await stack.enter_async_context(Model())
        model.behaviour = reply
        platforms = [await stack.enter_async_context(kind()) for kind in PLATFORMS]
        for platform in platforms:
            platform.ack_deadline = START_PATIENCE  # nothing here is timed
        write_project(folder, model, platforms)
        environment = {"PATH": os.defpath, "HOME": str(folder)}
        gateway = await asyncio.create_subprocess_exec(program, "run", cwd=folder, env=environment)
        try:
            for platform in platforms:
                await approve_a_refund(platform, folder / "refunds.txt")
        finally:
            with contextlib.suppress(ProcessLookupError):
                gateway.terminate()
            await gateway.wait()
        assert gateway.returncode == 0, f"the gateway ended with {gateway.returncode}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(sys.argv[1]).absolute(), Path(temporary)))
