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
from gateway import storage
from gateway.basics.clock import Clock
from gateway.catalogue import load
from seedgate.starter import write_starter

TARGET = 1.5
COMMANDS = (
    "--help",
    "check",
    "status",
    "approvals list",
    "audit list",
    "audit verify",
    'explain support lookup_order {"order":1001}',
    "schedules list",
    "tools list",
    "usage",
)


def timed(command: str, folder: str) -> tuple[float, float]:
    """By the clock, and on the processor."""
    started, spent = time.perf_counter(), _processor_seconds()
    subprocess.run([sys.executable, "-m", "seedgate", *command.split()], cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - started, _processor_seconds() - spent


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


async def measure(runs: int) -> Report:
    report = Report("Median", "Of that, CPU")
    with tempfile.TemporaryDirectory() as folder:
        write_starter(Path(folder))
        with storage.opened(load(Path(folder, "gateway.yaml")), Clock(), writes=True):
            for package in ("seedgate", "gateway", "channels"):  # as an install does
                compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
        for command in COMMANDS:
            wall, cpu = map(statistics.median, zip(*(timed(command, folder) for _ in range(runs)), strict=True))
            report.add(f"`{command}`", milliseconds(wall), milliseconds(cpu), target="under 1.5 s", met=wall < TARGET)
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    finish(measure(parser.parse_args().runs))
