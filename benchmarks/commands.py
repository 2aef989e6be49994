"""How long the commands that need no model or platform take, from the shell's side.

python -m benchmarks.commands [--runs 5]
"""

import argparse
import compileall
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.report import Report, finish, milliseconds
from gateway.core.clock import Clock
from gateway.features.registry import load
from gateway.storage import project_data
from seedgate.starter import write_starter

TARGET = 1.5
# {n} makes a name new in each run. The project in `new` has never run.
COMMANDS = (
    "--help",
    "init project-{n}",
    "schema seed",
    "import agent.config.json --output imported-{n}.yaml",
    "check",
    "status",
    "status -c new/gateway.yaml",
    'explain support lookup_order {"order":1001}',
    "usage",
    "pause support",
    "resume support",
    "backup {n}.backup",
    "restore {n}.backup",
    "approvals list",
    "audit list",
    "audit verify",
    "access list",
    "flags list",
    "outbox list",
    "tools list",
    "skills list",
    "emergent list",
    "schedules list",
    "schedules pause digest daily",
    "posts feeds",
    "people export web:user:operator",
    "people erase web:user:operator",
)


def timed(command: str, folder: str) -> tuple[float, float]:
    """By the clock, and on the processor."""
    started, spent = time.perf_counter(), _processor_seconds()
    subprocess.run([sys.executable, "-m", "seedgate", *command.split()], cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - started, _processor_seconds() - spent


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def prepare(folder: Path) -> None:
    write_starter(folder)
    write_starter(folder / "new")
    (folder / "agent.config.json").write_text('{"systemPrompt": "Be brief."}')
    with project_data.opened(load(folder / "gateway.yaml"), Clock(), writes=True):
        for package in ("seedgate", "gateway", "channels"):  # as an install does
            compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)


async def measure(runs: int) -> Report:
    report = Report("Median", "Of that, CPU")
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        for command in COMMANDS:
            times = [timed(command.replace("{n}", str(run)), folder) for run in range(runs)]
            wall, cpu = map(statistics.median, zip(*times, strict=True))
            report.add(f"`{command}`", milliseconds(wall), milliseconds(cpu), target="under 1.5 s", met=wall < TARGET)
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    finish(measure(parser.parse_args().runs))
