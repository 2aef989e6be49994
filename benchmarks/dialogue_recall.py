"""How often the lines that answer a question reach the prompt, when each line of a long dialogue is a memory.

    python -m benchmarks.dialogue_recall [tuning | held_out]

In benchmarks/dialogues, `# DATE` starts a day's talk, `? QUESTION [LABEL …]` is a question, and a line that answers one
ends in `[LABEL]`. Tune on `tuning` alone.
"""

import argparse
import re
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.recall import memory_fields, recalled, remembering
from benchmarks.report import Report, finish
from gateway.features.memory import recall, scopes
from gateway.features.memory.tables import MemoryRow
from gateway.features.search import entries

DIALOGUES = ("tuning", "held_out")
TARGET = 0.88
UNRELATED = (
    "What is the capital of Peru?",
    "Convert 30 Celsius to Fahrenheit",
    "Write a SQL query that joins two tables",
    "Explain quantum entanglement",
    "How do I reset the router?",
    "Summarise the quarterly revenue report",
    "Who painted the Mona Lisa?",
    "Is Pluto a planet?",
    "Restart the staging server",
    "What is 17 times 23?",
)


class Dialogue(NamedTuple):
    """Each line with its time, and each question with the lines that answer it."""

    lines: list[tuple[str, float]]
    questions: dict[str, list[str]]


def read(name: str) -> Dialogue:
    dialogue, labelled, noon = Dialogue([], {}), {}, 0.0
    file = Path(__file__).with_name("dialogues") / f"{name}.txt"
    for line in file.read_text(encoding="utf-8").splitlines()[2:]:
        text, labels, *_ = [*re.split(r" \[(.*)\]$", line), ""]
        if text.startswith("# "):
            noon = datetime.fromisoformat(text[2:]).replace(hour=12, tzinfo=UTC).timestamp()
        elif text.startswith("? "):
            dialogue.questions[text[2:]] = [labelled[label] for label in labels.split()]
        else:
            dialogue.lines.append((text, noon))
            labelled[labels] = text
    return dialogue


async def measure(names: list[str]) -> Report:
    report = Report("Answering lines shown", "Questions with all of theirs", "Characters", "Unrelated: none shown")
    for name in names:
        lines, questions = read(name)
        async with remembering() as ctx:
            same = await memory_fields(ctx)
            rows = [same | {"id": str(n), "text": text, "created_at": at} for n, (text, at) in enumerate(lines)]
            await ctx.store.write(entries.add, MemoryRow, scopes.collection(ctx.seed.id), rows)
            await recall.keep_up(ctx.runtime.services)
            await ctx.runtime.settle()
            shown = {question: await recalled(ctx, question) for question in (*questions, *UNRELATED)}
        shares = [mean(line in shown[question] for line in answers) for question, answers in questions.items()]
        report.add(
            f"{name}: {len(lines)} lines, {len(questions)} questions",
            f"{mean(shares):.0%}",
            f"{mean(share == 1 for share in shares):.0%}",
            f"{mean(len(shown[question]) for question in questions):,.0f}",
            f"{sum(not shown[question] for question in UNRELATED)} of {len(UNRELATED)}",
            target=f"≥ {TARGET:.0%}",
            met=mean(shares) >= TARGET,
        )
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dialogue", nargs="?", choices=DIALOGUES)
    chosen = parser.parse_args().dialogue
    finish(measure([chosen] if chosen else list(DIALOGUES)))
