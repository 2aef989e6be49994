"""A benchmark's result: a Markdown table in which a row may have a target."""

import asyncio
import gc
import math
from collections.abc import Coroutine
from typing import Any, NoReturn


class Report:
    def __init__(self, *columns: str) -> None:
        self._rows = [("Measure", *columns, "Target", "Met")]
        self.missed: list[str] = []

    def add(self, measure: str, *figures: object, target: str = "", met: bool = True) -> None:
        self._rows.append((measure, *map(str, figures), target, ("yes" if met else "**no**") if target else ""))
        if not met:
            self.missed.append(measure)

    def __str__(self) -> str:
        head, *body = (f"| {' | '.join(row)} |" for row in self._rows)
        return "\n".join([head, "|---" * len(self._rows[0]) + "|", *body])


def milliseconds(seconds: float, digits: int = 0) -> str:
    return "never" if seconds == math.inf else f"{seconds * 1000:,.{digits}f} ms"


def finish(benchmark: Coroutine[Any, Any, Report]) -> NoReturn:
    """Run it, print its table, and exit 1 if it missed a target."""
    gc.disable()  # the fakes keep everything, and a pause to scan it would be charged to the gateway
    report = asyncio.run(benchmark)
    print(report)
    raise SystemExit(bool(report.missed))
