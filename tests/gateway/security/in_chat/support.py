import asyncio
import json

from tests.fakes import ToolCall
from tests.fakes.waiting import PATIENCE

TOOLS = ["lookup_order", "read_page", "add_note", "send_email", "refund", "delete"]
OPEN_RULES = [{"tool": name, "tier": 1} for name in TOOLS]
READ = ToolCall("read_page", {"name": "news"})


def note(text):
    return ToolCall("add_note", {"text": text})


def ever_sent(platform):
    """All that the gateway asked the platform to show, with whatever a later edit replaced."""
    return json.dumps([call.params for call in platform.calls], default=repr, ensure_ascii=False)


def findings(site):
    entries = site.cli("audit", "list", "--action=screen")
    return [(entry["action"], entry["details"]["guardrail"], entry["details"]["action"]) for entry in entries]


def with_judge(site, verdict):
    """A seed's `models`, with an auditor that answers `verdict`: a text, an object, or a function of the request."""
    text = json.dumps(verdict) if isinstance(verdict, dict) else verdict
    site.director.roles["judge"] = text if callable(text) else lambda request: text
    return {"auditor": site.model.settings | {"name": "openai/judge"}}


class Stream:
    """Has the model send `text` in these pieces, each only once the last was dealt with."""

    def __init__(self, site, *pieces):
        # A draft holds its last word back, so each piece ends in a spare one.
        self.text = "".join(f"{piece} and".ljust(100) for piece in pieces) + "The end."
        self._site, self._held, self._allowed = site, range(2, len(pieces) + 2), asyncio.Semaphore(0)
        site.model.chunk_size, site.model.before_chunk = 100, self._before

    async def _before(self, number):
        if number in self._held:  # chunk 0 has no text
            await self._allowed.acquire()

    def go_on(self):
        self._allowed.release()


async def tick_until(site, probe):
    """Drafts wait on the clock, so it has to move."""
    async with asyncio.timeout(PATIENCE):
        while not (found := probe()):
            await site.advance(0.25)
    return found
