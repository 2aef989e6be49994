"""Indexing a folder of mixed documents, starting again with no change, and how reading grows with a file's size.

    python -m benchmarks.indexing [--files 2000]

Embeddings are off, so this is the time until every file can be found by keyword. Vectors follow at the model's pace.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from benchmarks.report import Report, finish, milliseconds
from benchmarks.retrieval import labelled_set
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.features.knowledge import indexing, passages, status
from gateway.features.registry import load
from gateway.llm.media.parsers import parse
from gateway.llm.media.sections import Source
from gateway.runtime.factory import open_offline_runtime
from tests.gateway.llm.media import samples

USUAL = 50  # sentences or rows
MOST_GROWTH = 15
WRITERS: dict[str, Callable[[list[str]], bytes]] = {
    "md": lambda lines: "\n\n".join(lines).encode(),
    "csv": lambda lines: "".join(f'{n},"{line}"\n' for n, line in enumerate(lines)).encode(),
    "html": lambda lines: ("<table>" + "".join(f"<tr><td>{n}<td>{line}" for n, line in enumerate(lines))).encode(),
    "eml": lambda lines: "\n".join(["Subject: Notes", "", *lines]).encode(),
    "pdf": lambda lines: samples.pdf(*(" ".join(lines[at : at + 10]) for at in range(0, len(lines), 10))),
    "docx": lambda lines: samples.word("".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in lines)),
    "xlsx": lambda lines: samples.workbook(Notes=[list(row) for row in enumerate(lines)]),
    "pptx": lambda lines: samples.slides(*lines[::10]),
}


def peak_megabytes(who: int) -> int:
    return resource.getrusage(who).ru_maxrss // (1 << 20 if sys.platform == "darwin" else 1 << 10)


async def index(folder: Path) -> tuple[float, int, status.Indexed]:
    """The time, the number of documents that were opened, and the result."""
    async with open_offline_runtime(load(folder / "gateway.yaml"), Secrets(), Clock()) as runtime:
        with patch.object(Path, "read_bytes", autospec=True, side_effect=Path.read_bytes) as reading:
            started = time.perf_counter()
            await indexing.keep_up(runtime.services)
            await runtime.settle()
            seconds = time.perf_counter() - started
        opened = sum(call.args[0].parent.name == "docs" for call in reading.call_args_list)
        return seconds, opened, await runtime.store.read(status.indexed, "sam")


def cost(suffix: str, lines: list[str]) -> float:
    """Of parsing and cutting, without the start of the child, which would hide the growth."""
    source, times = Source(f"a.{suffix}", WRITERS[suffix](lines)), []
    for _ in range(3):
        started = time.process_time()
        passages.split("a", parse(source, 5_000_000).sections)
        times.append(time.process_time() - started)
    return min(times)


async def measure(folder: Path, count: int) -> Report:
    (folder / "gateway.yaml").write_text("embeddings: off\nseeds: sam.yaml")
    (folder / "sam.yaml").write_text("instructions: Help.\nknowledge: docs")
    (folder / "docs").mkdir()
    notes = ["".join(filter(lambda c: c.isascii() and c not in '"&<>()\\', note)) for note in labelled_set()[0]]
    choose, report = random.Random(0).choices, Report("Result")
    for number in range(count):
        suffix = list(WRITERS)[number % len(WRITERS)]
        (folder / "docs" / f"{number}.{suffix}").write_bytes(WRITERS[suffix](choose(notes, k=USUAL)))
    before = peak_megabytes(resource.RUSAGE_SELF)
    seconds, _, result = await index(folder)
    report.add(f"Indexing ({result.summary})", f"{seconds:.0f} s", target="none skipped", met=not result.problems)
    report.add("Growth of the gateway's peak memory", f"{peak_megabytes(resource.RUSAGE_SELF) - before} MB")
    seconds, opened, _ = await index(folder)
    report.add("A restart", f"{seconds:.1f} s, {opened} files opened", target="none opened", met=not opened)
    for suffix in WRITERS:
        usual, large = (cost(suffix, choose(notes, k=lines)) for lines in (500, 5000))
        figure = f"{milliseconds(usual, 1)}, {milliseconds(large, 1)}: {large / usual:.1f} times"
        target, met = f"under {MOST_GROWTH} times", large / usual < MOST_GROWTH
        report.add(f"One {suffix} file of 500 and of 5,000 lines", figure, target=target, met=met)
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=2000)
    with tempfile.TemporaryDirectory() as scratch:
        finish(measure(Path(scratch), parser.parse_args().files))
