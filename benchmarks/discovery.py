"""How well and how fast discovery picks tools, with the local embedding model and no key.

    python -m benchmarks.discovery FOLDER

FOLDER has tools.jsonl, with a "name" and a "description" a line, and queries.jsonl, with a "query" and its "tool".
The weights were chosen on the first, third, fifth... query. The others are held out.
"""

import argparse
import contextlib
import json
import math
import re
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple, cast

from benchmarks.report import Report, finish, milliseconds
from channels.events import Place
from gateway.agent.loop.agent import Agent, Model, ToolExecutor
from gateway.agent.loop.notes import joined
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.config.inline import InlineConfig
from gateway.core.addresses import CONSOLE, Address
from gateway.core.clock import Clock
from gateway.core.people import OPERATOR
from gateway.core.secrets import Secrets
from gateway.core.tool.definition import Tool, tool
from gateway.features.discovery import selection
from gateway.features.discovery.finder import Finder, finder
from gateway.features.discovery.selection import tokens
from gateway.features.registry import load
from gateway.pipeline.turns.toolset import toolset
from gateway.runtime.context import TurnContext
from gateway.runtime.factory import open_offline_runtime

LEAST_NDCG = 0.68
LEAST_SAVING = 0.9
TIMED_QUERIES = 200


class Query(NamedTuple):
    text: str
    tool: str


@dataclass
class Selected:
    query: Query
    prompt: Prompt
    seconds: float


def tool_named(name: str, description: str) -> Tool:
    def function(request: str) -> None: ...

    function.__doc__ = description
    return tool(name=name)(function)


def read(folder: Path) -> tuple[dict[str, str], list[Query]]:
    def rows(file: str) -> list[dict[str, str]]:
        return [json.loads(line) for line in (folder / file).read_bytes().splitlines() if line.strip()]

    valid = partial(re.sub, r"[^A-Za-z0-9_-]", "_")
    descriptions = {valid(row["name"]): row["description"] for row in rows("tools.jsonl")}
    return descriptions, [Query(row["query"], valid(row["tool"])) for row in rows("queries.jsonl")]


@contextlib.asynccontextmanager
async def seed_with(tools: Sequence[Tool]) -> AsyncIterator[TurnContext]:
    seed = {"instructions": "Help.", "tools": [each.name for each in tools], "discovery": True}
    with tempfile.TemporaryDirectory() as folder:
        project = load(
            Path(folder, "gateway.yaml"), given=InlineConfig({"embeddings": "local"}, {"finder": seed}, tools)
        )
        async with open_offline_runtime(project, Secrets(), Clock()) as runtime:
            yield TurnContext(runtime, project.seeds["finder"], Address(CONSOLE, "finder"), Place("finder"), OPERATOR)


async def ndcg_at_5(found: Finder, queries: Sequence[Query]) -> float:
    gains = []
    for query in queries:
        names = [match.capability.name for match in await found.search(query.text, 5)]
        gains.append(1 / math.log2(names.index(query.tool) + 2) if query.tool in names else 0)
    return statistics.mean(gains)


async def select(ctx: TurnContext, query: Query) -> Selected:
    """All that discovery adds to a turn's first step, the query's embedding included."""
    turn = Turn(id="", seed=ctx.seed.id, requester=OPERATOR, address=str(ctx.address), request=query.text)
    began = time.perf_counter()
    (source,) = selection.apply(ctx, Agent(cast(Model, None), cast(ToolExecutor, None))).sources
    prompt = await source(turn, Prompt("", (), (), list((await toolset(ctx)).values())))
    return Selected(query, prompt, time.perf_counter() - began)


def noted(prompt: Prompt) -> str:
    return joined((note.heading, note.text) for note in prompt.notes)


def tool_tokens(prompt: Prompt) -> int:
    return tokens(json.dumps([each.schema for each in prompt.tools]) + noted(prompt))


def add_time(report: Report, count: int, selections: Sequence[Selected], limit: float) -> None:
    cuts = statistics.quantiles((each.seconds for each in selections), n=20)
    figures = f"{milliseconds(cuts[9], 1)}, {milliseconds(cuts[18], 1)}"
    measure = f"Selection among {count:,} tools: median, 95th percentile"
    report.add(measure, figures, target=f"< {milliseconds(limit)}", met=cuts[18] < limit)


def add_offers(report: Report, tools: Sequence[Tool], selections: Sequence[Selected]) -> None:
    sent = statistics.mean(any(t.name == each.query.tool for t in each.prompt.tools) for each in selections)
    named = statistics.mean(f"\n- {each.query.tool} (" in noted(each.prompt) for each in selections)
    report.add("The right tool has its schema sent; has its line in tier 1", f"{sent:.1%}; {named:.1%}")
    whole, used = tool_tokens(Prompt("", (), (), tools)), statistics.mean(tool_tokens(s.prompt) for s in selections)
    figures = f"{whole:,} → {used:,.0f} (−{1 - used / whole:.1%})"
    report.add("Tool tokens of a request", figures, target="≥ 90% fewer", met=1 - used / whole >= LEAST_SAVING)


async def measure(descriptions: dict[str, str], queries: Sequence[Query], many: int) -> Report:
    report, tuning, held_out = Report("Result"), queries[0::2], queries[1::2]
    tools = [tool_named(name, description) for name, description in descriptions.items()]
    async with seed_with(tools) as ctx:
        found = await finder(ctx, tools, patient=True)
        if found.matrix is None:
            raise SystemExit("The local embedding model could not be loaded.")
        report.add("nDCG@5 by keyword alone, held out", f"{await ndcg_at_5(replace(found, matrix=None), held_out):.3f}")
        report.add("nDCG@5, tuning half", f"{await ndcg_at_5(found, tuning):.3f}")
        ndcg = await ndcg_at_5(found, held_out)
        report.add("nDCG@5, held out", f"{ndcg:.3f}", target=f"≥ {LEAST_NDCG}", met=ndcg >= LEAST_NDCG)
        selections = [await select(ctx, query) for query in held_out]
        add_offers(report, tools, selections)
        add_time(report, len(tools), selections, 0.03)
    copies = enumerate(islice(cycle(descriptions.items()), many))
    async with seed_with([tool_named(f"{name}_{number}", text) for number, (name, text) in copies]) as ctx:
        began = time.perf_counter()
        await selection.warm_up(ctx)
        report.add(f"Indexing {many:,} tools, once at the start", f"{time.perf_counter() - began:.1f} s")
        add_time(report, many, [await select(ctx, query) for query in held_out[:TIMED_QUERIES]], 0.06)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--many", type=int, default=2000, help="the size of the large catalogue, made of copies")
    arguments = parser.parse_args()
    try:
        descriptions, queries = read(arguments.folder)
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"cannot read {arguments.folder}: {error}")
    if len(queries) < 4 or not descriptions or arguments.many < 1:
        parser.error("it needs at least one tool and four queries")
    finish(measure(descriptions, queries, arguments.many))


if __name__ == "__main__":
    main()
