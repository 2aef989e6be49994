"""How fast `audit verify` is and in how much memory, and what screening and signing add to a turn.

python -m benchmarks.audit
"""

import asyncio
import contextlib
import time
from statistics import median

import psutil

from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import PATIENCE, Site, open_site
from gateway.agent.loop.turn import Turn
from gateway.app.service import open_runtime
from gateway.core.clock import Clock, utc
from gateway.core.people import Actor
from gateway.core.secrets import Secrets
from gateway.pipeline.turns.guardrails import TurnGuardrails
from gateway.runtime.context import system_context
from gateway.runtime.runtime import Runtime
from gateway.security.guardrails.signed_output import final_output_step, sign_output, user_input_step
from gateway.storage.audit.chain import GENESIS, SIGNED_FIELDS, PersonalText, hash_entry, hash_text, head, record
from gateway.storage.db.transaction import Tx
from tests.fakes import Telegram

SHORT_CHAIN, LONG_CHAIN, ENTRIES_A_SECOND, GROWS_BY = 5_000, 50_000, 5_000, 1.05
TURNS, ADDS_UNDER = 2000, 0.001

PERSON = Actor(id="telegram:user:1", name="ana")
QUESTION = "Could you tell me where my order is? I placed it last week, and have heard nothing since."
ANSWER = "Your order left the warehouse this morning, and should arrive on Friday. " * 7


def extend_chain(tx: Tx, length: int) -> None:
    for number in range(head(tx)[0], length):
        words = PersonalText(PERSON.id, ANSWER if number % 2 else QUESTION)
        record(tx, "answer" if number % 2 else "message", "telegram", PERSON.id, words, turn=f"turn{number // 2}")


async def verify(site: Site, length: int) -> tuple[float, float]:
    """The command's seconds, and its peak megabytes."""
    with site.store() as store:
        store.write_now(extend_chain, length)
    process, peak = await site.spawn("seedgate", "audit", "verify"), 0.0
    async with asyncio.timeout(PATIENCE):
        while process.child.returncode is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, process.megabytes)
            await asyncio.sleep(0.02)
    if f"All {length:,} entries verify" not in site.log_tail():
        raise RuntimeError("The chain did not verify.")
    return time.monotonic() - process.started_at, peak


async def time_screening_and_signing(runtime: Runtime) -> float:
    """The steps of a turn, timed alone: a millisecond would be lost in the noise of a whole one."""
    turn = Turn(id="turn", seed="telegram", requester=PERSON, address=PERSON.id, request=QUESTION)
    began, now = time.perf_counter(), utc(runtime.clock.now())
    screens = TurnGuardrails(system_context(runtime.services, runtime.project.seeds[turn.seed]))
    asked, answered = await screens.input(turn, QUESTION), await screens.output(turn, ANSWER)
    steps = user_input_step(QUESTION, now), *asked.steps, *answered.steps, final_output_step(ANSWER, "model", now)
    signed = sign_output(turn.seed, ANSWER, steps, runtime.keys.output_secret, now)
    for text in (QUESTION, signed.model_dump_json()):  # the turn's two entries in the chain
        entry = dict.fromkeys(SIGNED_FIELDS, GENESIS) | {"text_hash": hash_text("salt", text)}
        runtime.keys.sign(bytes.fromhex(hash_entry(entry)))
    return time.perf_counter() - began


async def measure() -> Report:
    async with open_site(Telegram) as site:
        site.configure()
        (_, small), (seconds, large) = await verify(site, SHORT_CHAIN), await verify(site, LONG_CHAIN)
        async with open_runtime(site.project, Secrets(), Clock()) as runtime:
            added = median([await time_screening_and_signing(runtime) for _ in range(TURNS)])

    report, rate = Report("Result"), LONG_CHAIN / seconds
    title, target = f"`audit verify` of {LONG_CHAIN:,} entries", f"≥ {ENTRIES_A_SECOND:,}"
    report.add(title, f"{rate:,.0f} entries/s", target=target, met=rate >= ENTRIES_A_SECOND)
    title, target = f"Its peak memory: {SHORT_CHAIN:,} → {LONG_CHAIN:,} entries", f"≤ {GROWS_BY}×"
    report.add(title, f"{small:.0f} MB → {large:.0f} MB", target=target, met=large <= small * GROWS_BY)
    title, target = "Screening and signing a turn, median", f"< {milliseconds(ADDS_UNDER)}"
    report.add(title, milliseconds(added, 2), target=target, met=added < ADDS_UNDER)
    return report


if __name__ == "__main__":
    finish(measure())
