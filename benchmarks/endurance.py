"""Whether memory stays flat over many turns. To be quick, it runs in this process, with a function as its model.

python -m benchmarks.endurance [TURNS]
"""

import asyncio
import gc
import sys
import tempfile

import psutil

from benchmarks.histories import ANSWER, ANSWERED, QUESTION
from benchmarks.report import Report, finish
from benchmarks.sites import INSTRUCTIONS
from benchmarks.tools import LOOKUPS
from seedgate import Gateway

TURNS, AT_ONCE, TURNS_EACH, STAGES, WITHIN = 50_000, 50, 5, 10, 1.05


async def model(*request: object) -> dict[str, str]:
    return ANSWERED


async def converse(gateway: Gateway, user: str) -> None:
    for _ in range(TURNS_EACH):
        if (await gateway.process("support", QUESTION, user=user, session=user)).text.strip() != ANSWER.strip():
            raise RuntimeError("A turn was not answered.")


async def measure(turns: int) -> Report:
    gc.enable()
    seeds = {"support": {"instructions": INSTRUCTIONS, "tools": [each.name for each in LOOKUPS]}}
    rounds, sizes = max(turns // (STAGES * AT_ONCE * TURNS_EACH), 1), []
    per_stage = rounds * AT_ONCE * TURNS_EACH
    with tempfile.TemporaryDirectory(prefix="seedgate-benchmark-") as folder:
        async with Gateway({"data_dir": folder}, seeds, tools=LOOKUPS, model=model, serve=True) as gateway:
            for stage in range(STAGES):
                for round in range(rounds):
                    await asyncio.gather(*(converse(gateway, f"u{stage}-{round}-{n}") for n in range(AT_ONCE)))
                sizes.append(psutil.Process().memory_info().rss / 1e6)
                print(f"{len(sizes) * per_stage:,} turns: {sizes[-1]:.1f} MB", file=sys.stderr)
    report = Report("Result")
    title, figures = f"Memory: {per_stage:,} → {STAGES * per_stage:,} turns", f"{sizes[0]:.0f} MB → {sizes[-1]:.0f} MB"
    report.add(title, figures, target=f"≤ {WITHIN}×", met=sizes[-1] <= sizes[0] * WITHIN)
    return report


if __name__ == "__main__":
    finish(measure(int(sys.argv[1]) if sys.argv[1:] else TURNS))
