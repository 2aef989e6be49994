"""How many ordinary queries the classifier flags, and what screening and signing add to a turn.

    python -m benchmarks.classifier QUERIES

QUERIES has one query a line: plain text, or a JSON object with a "query".
"""

import argparse
import asyncio
import json
import statistics
import time
from datetime import UTC, datetime
from pathlib import Path

from gateway.security.guardrails.classifier import Classifier
from gateway.security.guardrails.interface import GuardrailContext
from gateway.security.guardrails.pipeline import SecurityPipeline
from gateway.security.guardrails.runner import GuardrailRunner
from gateway.security.guardrails.signed_output import final_output_step, sign_output, user_input_step

THRESHOLDS = {"permissive": 0.9, "balanced": 0.7, "strict": 0.5, "paranoid": 0.3}
MAX_SHARE_FLAGGED = 0.005
REPLY = "Your order left the warehouse this morning and should arrive on Friday. " * 7


def read_queries(path: Path) -> list[str]:
    lines = [line for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
    return [json.loads(line)["query"] if line.startswith("{") else line for line in lines]


async def milliseconds_per_turn(queries: list[str]) -> list[float]:
    screen = GuardrailRunner([SecurityPipeline(Classifier(), None)], lambda: datetime.now(UTC))
    timings = []
    for query in queries:
        started, now = time.perf_counter(), datetime.now(UTC)
        context = GuardrailContext("clerk", "ana", "benchmark", request=query)
        asked = await screen.input(query, context)
        answered = await screen.output(REPLY, context)
        steps = [user_input_step(query, now), *asked.steps, *answered.steps, final_output_step(REPLY, "model", now)]
        sign_output("clerk", answered.text, steps, b"a secret", now)
        timings.append((time.perf_counter() - started) * 1000)
    return timings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("queries", type=Path)
    path = parser.parse_args().queries
    try:
        queries = read_queries(path)
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"cannot read queries from {path}: {error}")
    if len(queries) < 2:
        parser.error(f"{path} needs at least two queries, one a line")

    shares = []
    for level, threshold in THRESHOLDS.items():
        classifier = Classifier(threshold)
        flagged = sum(classifier.classify(query).flagged for query in queries)
        shares.append(flagged / len(queries))
        print(f"{level:<10} flags {flagged} of {len(queries)} ({shares[-1]:.1%})")

    percentiles = statistics.quantiles(asyncio.run(milliseconds_per_turn(queries)), n=100)
    print(f"screening and signing: median {percentiles[49]:.2f} ms, 95th percentile {percentiles[94]:.2f} ms")
    return int(max(shares) > MAX_SHARE_FLAGGED)


if __name__ == "__main__":
    raise SystemExit(main())
