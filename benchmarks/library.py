"""What the library costs: its import, and a call beside a bare litellm call.

    python -m benchmarks.library [--rounds N]

The model answers at once, from a process of its own, so the ratio is as bad as it can be.
"""

import argparse
import asyncio
import json
import statistics
import sys
import time
from collections.abc import Awaitable, Callable

from benchmarks.report import Report, finish, milliseconds
from gateway.llm.client.sdk import litellm
from seedgate import agent, generate_text

CALLS_A_ROUND = 40
SYSTEM, PROMPT = "You are the support agent of Acme. Be brief.", "Where is my order? It should have come on Friday."
TIMED_IMPORT = "import time; start = time.perf_counter(); {}; print(time.perf_counter() - start)"
MODEL_SERVER = """
import asyncio, json
from tests.fakes.model import Model

async def serve():
    async with Model() as model:
        print(json.dumps(model.settings), flush=True)
        await asyncio.Event().wait()

asyncio.run(serve())
"""


async def import_time(statement: str, rounds: int) -> float:
    times = []
    for _ in range(min(rounds, 5)):
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-c", TIMED_IMPORT.format(statement), stdout=asyncio.subprocess.PIPE
        )
        times.append(float((await child.communicate())[0]))
    return statistics.median(times)


async def time_each(call: Callable[[], Awaitable[object]]) -> float:
    """Over a run of calls, so that what one leaves to the background is charged to its own kind."""
    started = time.perf_counter()
    for _ in range(CALLS_A_ROUND):
        await call()
    elapsed = time.perf_counter() - started
    await asyncio.sleep(0.05)
    return elapsed / CALLS_A_ROUND


async def call_times(model: dict[str, str], rounds: int) -> list[float]:
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": PROMPT}]
    place = {"model": model["name"], "api_base": model["api_base"], "api_key": model["api_key"]}
    sam = agent(instructions=SYSTEM, model=model)
    calls: list[Callable[[], Awaitable[object]]] = [
        lambda: litellm().acompletion(**place, messages=messages),
        lambda: generate_text(PROMPT, system=SYSTEM, model=model),
        lambda: sam.generate(PROMPT),
    ]
    _warm_up, *measured = [[await time_each(call) for call in calls] for _ in range(rounds + 1)]
    return [statistics.median(times) for times in zip(*measured, strict=True)]


async def benchmark(rounds: int) -> Report:
    report = Report("Time", "Against litellm")
    bare_import = await import_time("import seedgate", rounds)
    report.add("`import seedgate`", milliseconds(bare_import, 1), "", target="under 300 ms", met=bare_import < 0.3)
    for name in ("tool", "generate_text"):
        statement = f"from seedgate import {name}"
        report.add(f"`{statement}`", milliseconds(await import_time(statement, rounds)), "")
    server = await asyncio.create_subprocess_exec(sys.executable, "-c", MODEL_SERVER, stdout=asyncio.subprocess.PIPE)
    try:
        assert server.stdout
        bare, generated, by_agent = await call_times(json.loads(await server.stdout.readline()), rounds)
    finally:
        server.terminate()
        await server.wait()
    report.add("A bare litellm call", milliseconds(bare, 2), "1.00×")
    report.add("`generate_text`", milliseconds(generated, 2), f"{generated / bare:.2f}×")
    report.add("An agent's `generate`", milliseconds(by_agent, 2), f"{by_agent / bare:.2f}×")
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=15, help=f"of {CALLS_A_ROUND} calls of each kind")
    finish(benchmark(max(parser.parse_args().rounds, 1)))
