"""How long a sandbox call takes, and how soon and how large a runaway one ends.

python -m benchmarks.sandbox [--calls 100]
"""

import argparse
import contextlib
import resource
import statistics
import sys
import time

from benchmarks.report import Report, finish, milliseconds
from gateway.config.emergent import Emergent
from gateway.security.sandbox.pool import Sandboxes, Script, ScriptFailed

DEFAULTS = Emergent()
ORDINARY = "return input.table.split(';').map((line) => line.split('|'));"
RUNAWAYS = {
    "Endless loop": "for (;;);",
    "Endless microtasks": "for (;;) await null;",
    "Backtracking pattern": "/^(a+)+$/.test('a'.repeat(99) + 'b');",
    "Growing heap": "const kept = []; for (;;) kept.push(new Array(1e6).fill(0.5));",
    "Growing buffers": "const kept = []; for (;;) kept.push(new Uint8Array(1 << 24).fill(1));",
    "Growing string": "let text = 'x'; for (;;) text = (text + text).toUpperCase();",
    "Deep recursion": "const deeper = () => deeper() + 1; deeper();",
}


async def timed(sandboxes: Sandboxes, body: str) -> tuple[float, bool]:
    """The seconds that a call takes once a process is ready for it, and whether it succeeded."""
    code = f"async function execute(input) {{ {body} }}"
    script = Script(code, DEFAULTS.sandbox_memory_mb, DEFAULTS.sandbox_timeout_ms / 1000)
    await sandboxes.ready()
    began = time.perf_counter()
    with contextlib.suppress(ScriptFailed):
        await sandboxes.run(script, {"table": "a|b;c|d"})
        return time.perf_counter() - began, True
    return time.perf_counter() - began, False


def largest_child() -> int:
    """In MB, of those that have ended."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


async def measure(calls: int) -> Report:
    report, limit = Report("Result"), DEFAULTS.sandbox_timeout_ms / 1000
    async with contextlib.aclosing(Sandboxes()) as sandboxes:
        report.add("A call with no process ready", milliseconds((await timed(sandboxes, ORDINARY))[0]))
        runs = [await timed(sandboxes, ORDINARY) for _ in range(calls)]
        cuts = statistics.quantiles([seconds for seconds, _ in runs], n=20, method="inclusive")
        for name, seconds in (("median", cuts[9]), ("95th percentile", cuts[18])):
            met = seconds < 0.02 and all(succeeded for _, succeeded in runs)
            report.add(f"A call with one ready, {name}", milliseconds(seconds, 1), target="under 20 ms", met=met)
        for name, body in RUNAWAYS.items():
            seconds, succeeded = await timed(sandboxes, body)
            met = seconds < limit + 0.5 and not succeeded
            report.add(f"{name} ends after", milliseconds(seconds), target=milliseconds(limit + 0.5), met=met)
    report.add("The largest process", f"{largest_child()} MB", target="under 300 MB", met=largest_child() < 300)
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=100)
    finish(measure(max(parser.parse_args().calls, 2)))
