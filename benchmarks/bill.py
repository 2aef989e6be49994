"""How much of a conversation's 17th request a provider's prefix cache can serve, with messages a minute apart.

python -m benchmarks.bill
"""

import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.report import Report, finish
from benchmarks.sites import INSTRUCTIONS
from benchmarks.tools import LOOKUPS
from tests.fakes import ModelRequest, ToolCall
from tests.harness import Site

TURNS = 17
QUESTION, ANSWER = 400, 1500  # characters
CACHED_PRICE = 0.1
MOST_BILLED, LEAST_CACHED = 6000, 0.85
SUBJECTS = ("open invoice", "closed booking", "open delivery", "closed contract")
FILLER = "We spoke about this on Tuesday, and I would like to have it settled before the weekend. " * 20


def as_read(request: ModelRequest) -> str:
    return "".join(map(json.dumps, (*request.raw.get("tools", ()), *request.messages)))


async def converse(equipped: bool) -> Sequence[str]:
    """Each turn's request, in the order in which a provider reads it."""
    with tempfile.TemporaryDirectory(prefix="seedgate-benchmark-") as folder:
        site: Any
        async with Site(Path(folder)) as site:
            site.config |= {"tools": {"modules": ["benchmarks.tools"]}, "embeddings": "off"}
            site.config["model"] |= {"context_window": 200_000}
            desk = await site.desk("telegram", instructions=INSTRUCTIONS, tools=[each.name for each in LOOKUPS[:10]])
            if equipped:
                _write_documents(Path(folder, "docs"))
                desk.seed |= {"tools": ["lookup_*"], "memory": True, "knowledge": ["../docs"], "discovery": True}
            await site.start()

            async def turn(text: str, *steps: object) -> ModelRequest:
                script = await site.ask(desk.room, "ana", *steps, text=text)
                await script.answered()
                await site.settle()
                await site.advance(60)
                first: ModelRequest = script.requests[0]
                return first

            if equipped:
                await turn("Note these.", [ToolCall("remember", {"text": f"Mei owns each {s}"}) for s in SUBJECTS])
                await desk.room.command(desk.platform.user("ana"), "new")
            requests = []
            for number in range(TURNS):
                question = f"Where is my {SUBJECTS[number % len(SUBJECTS)]}? {FILLER}"[:QUESTION]
                request = await turn(question, lambda sent: f"{FILLER[:ANSWER]} done {sent.last_user.split()[-1]}")
                requests.append(as_read(request))
            if equipped and not ("Mei owns" in requests[-1] and "[From docs" in requests[-1]):
                raise SystemExit("Nothing was recalled or retrieved, so the figures would mean nothing.")
            await site.stop()
            return requests


def _write_documents(folder: Path) -> None:
    folder.mkdir()
    for number, subject in enumerate(SUBJECTS):
        (folder / f"{number}.md").write_text(f"# Each {subject}\n\n" + f"Desk {number} handles every {subject}. " * 20)


def cost(requests: Sequence[str]) -> tuple[int, float, int]:
    """Of the last request: its characters, the share that an earlier one began with, and the characters billed."""
    *earlier, last = requests
    cached = max(len(os.path.commonprefix([each, last])) for each in earlier)  # noqa: RUF071
    return len(last), cached / len(last), round(len(last) - cached * (1 - CACHED_PRICE))


async def measure() -> Report:
    report = Report("Characters", "Cached", "Billed")
    sent, share, billed = cost(await converse(equipped=False))
    figures = f"{sent:,}", f"{share:.0%}", f"{billed:,}"
    report.add("A plain seed", *figures, target=f"< {MOST_BILLED:,} billed", met=billed < MOST_BILLED)
    sent, share, billed = cost(await converse(equipped=True))
    figures, target = (f"{sent:,}", f"{share:.0%}", f"{billed:,}"), f"≥ {LEAST_CACHED:.0%} cached"
    report.add("With memory, knowledge and discovery", *figures, target=target, met=share >= LEAST_CACHED)
    return report


if __name__ == "__main__":
    finish(measure())
