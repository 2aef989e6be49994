"""What recall adds to a turn, with the local model and Chroma's files, and by keyword alone.

    python -m benchmarks.recall [--memories 10000]

A memory is two notes of the retrieval set, so common words match far more memories than they would in real use. Its
vector is the sum of theirs and some noise, which spares the time to embed it. Every query is really embedded.
"""

import argparse
import asyncio
import contextlib
import statistics
import tempfile
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from benchmarks.report import Report, finish, milliseconds
from benchmarks.retrieval import labelled_set, unit_vectors
from gateway.agent.loop.agent import Agent, Model, ToolExecutor
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.core.addresses import Address
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.features.memory import recall, scopes
from gateway.features.memory.tables import MemoryRow, Source
from gateway.features.registry import load
from gateway.features.search import entries
from gateway.features.search.chroma import open_chroma
from gateway.features.search.local import LocalModel
from gateway.features.search.vectors import PAGE, VectorIndex
from gateway.runtime.context import TurnContext, system_context
from gateway.runtime.factory import open_offline_runtime

TARGET, TARGET_SIZE = 0.050, 10_000
IN_SMALL_ROOM = 100


@contextlib.asynccontextmanager
async def remembering() -> AsyncIterator[TurnContext]:
    """A room of a seed that has memory and the local model."""
    with tempfile.TemporaryDirectory() as scratch:
        config, seed = Path(scratch, "gateway.yaml"), Path(scratch, "sam.yaml")
        await asyncio.to_thread(config.write_text, "embeddings: local\nseeds: sam.yaml")
        await asyncio.to_thread(seed.write_text, "instructions: Help.\nmemory: true")
        async with open_offline_runtime(project := load(config), Secrets(), Clock()) as runtime:
            yield replace(system_context(runtime.services, project.seeds["sam"]), address=Address("chat", "room"))


async def memory_fields(ctx: TurnContext) -> dict[str, object]:
    """All but the id and the text."""
    partition = await scopes.partition_for(ctx)
    where = {"partition": partition.name(None, False), "scope": partition.scope, "address": str(ctx.address)}
    who = {"seed": ctx.seed.id, "person": "", "speakers": frozenset(), "untrusted": False}
    return {**where, **who, "source": Source.NOTE, "created_at": time.time(), "strength": 1}


async def recalled(ctx: TurnContext, question: str) -> str:
    """What recall adds to the prompt."""
    turn = Turn(id="t", seed=ctx.seed.id, requester=ctx.requester, address=str(ctx.address), request=question)
    (source,) = recall.apply(ctx, Agent(cast(Model, None), cast(ToolExecutor, None))).sources
    return "\n".join(note.text for note in (await source(turn, Prompt("", (), ()))).notes)


async def fill(large: TurnContext, small: TurnContext, count: int, notes: list[str]) -> None:
    random, runtime, name = np.random.default_rng(0), large.runtime, scopes.collection(large.seed.id)
    meanings = unit_vectors(LocalModel(None), notes)
    index = await VectorIndex.open(await runtime.resource(open_chroma), name, "local")
    homes = [await memory_fields(ctx) for ctx in (small, large)]
    for start in range(0, count, PAGE):
        pairs = random.integers(len(notes), size=(min(PAGE, count - start), 2))
        ids = [str(start + offset) for offset in range(len(pairs))]
        texts = [f"{notes[a]} {notes[b]} ({id})" for id, (a, b) in zip(ids, pairs, strict=True)]
        rows = [homes[int(id) >= IN_SMALL_ROOM] | {"id": id, "text": text} for id, text in zip(ids, texts, strict=True)]
        await runtime.store.write(entries.add, MemoryRow, name, rows)
        vectors = meanings[pairs].sum(axis=1) + random.normal(0, 0.02, (len(pairs), meanings.shape[1]))
        await index.add(ids, (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32))


async def timed(ctx: TurnContext, questions: list[str]) -> list[float]:
    seconds = []
    for question in questions:
        started = time.perf_counter()
        await recalled(ctx, question)
        seconds.append(time.perf_counter() - started)
    return seconds


async def watch(stalls: list[float]) -> None:
    while True:
        started = time.perf_counter()
        await asyncio.sleep(0.001)
        stalls.append(time.perf_counter() - started - 0.001)


async def measure(count: int) -> Report:
    notes, labelled = labelled_set()
    report, questions = (
        Report("Median", "95th percentile", "CPU, mean", "Event loop late by, p95"),
        [each[0] for each in labelled],
    )
    async with remembering() as large:
        runtime, project, small = large.runtime, large.project, replace(large, address=Address("chat", "small"))
        await fill(large, small, count, notes)
        started = time.perf_counter()
        await recall.keep_up(runtime.services)
        await runtime.settle()
        report.add(f"Loading {count:,} at the start", milliseconds(time.perf_counter() - started), "", "", "")
        for method, embeddings in (("fused", project.settings.embeddings), ("by keyword", None)):
            runtime.project = replace(project, settings=project.settings.model_copy(update={"embeddings": embeddings}))
            for where, room in ((f"{count - IN_SMALL_ROOM:,}", large), (str(IN_SMALL_ROOM), small)):
                stalls: list[float] = []
                watcher = asyncio.create_task(watch(stalls))
                await timed(room, questions[:20])  # which also loads the model
                watcher.cancel()
                cpu, seconds = time.process_time(), await timed(room, questions)
                cpu = (time.process_time() - cpu) / len(seconds)
                figures = (statistics.median(seconds), p95(seconds), cpu, p95(stalls))
                target, met = ("under 50 ms", p95(seconds) < TARGET) if count <= TARGET_SIZE else ("", True)
                name = f"Recall {method}, {where} in reach"
                report.add(name, *(milliseconds(each, 1) for each in figures), target=target, met=met)
    return report


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--memories", type=int, default=TARGET_SIZE)
    finish(measure(max(parser.parse_args().memories, 2 * IN_SMALL_ROOM)))
