"""Submitting a turn: what its options do, and the outcome that is stored on it."""

import contextlib
import importlib
from dataclasses import replace
from pathlib import Path

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from gateway.agent.loop.turn import Item, Turn
from gateway.config.inline import InlineConfig
from gateway.core.clock import Clock
from gateway.core.people import Actor
from gateway.core.secrets import Secrets
from gateway.core.tool.execution import Result
from gateway.features.registry import load
from gateway.pipeline.engine import Engine
from gateway.pipeline.turns import middleware
from gateway.pipeline.turns.runner import TurnOptions
from gateway.runtime.factory import build_runtime
from gateway.storage import project_data
from gateway.storage.db.tables import TurnRow
from tests.gateway.app.sdk.support import NoPineapple, Scripted, Shop, call

ANA = Actor(id="python:user:ana", name="ana")
LOOKUP, REFUND = call("lookup", order=17), call("refund", order=17, amount=20)


@contextlib.asynccontextmanager
async def engine_of(model, shop):
    seed = {"instructions": "Help.", "tools": ["lookup", "refund"], "limits": {"max_steps": 2}}
    seed["security"] = {"guardrails": ["no_pineapple"]}
    given = InlineConfig({"embeddings": "off"}, {"desk": seed}, [*shop.tools, NoPineapple()])
    project = load(Path("settings"), given=given)
    data = project_data.in_memory(project, Clock())
    with contextlib.closing(data.store):
        async with contextlib.aclosing(build_runtime(project, data, Secrets(), Clock(), callback=model)) as runtime:
            yield Engine(runtime)


def turn(text, id="t1"):
    return Turn(id=id, seed="desk", requester=ANA, address="python:user:ana/s1", request=text)


def migrate_again(tx):
    tx.connection.exec_driver_sql("ALTER TABLE turns DROP COLUMN outcome")
    with Operations.context(MigrationContext.configure(tx.connection)):
        importlib.import_module("gateway.storage.db.migrations.versions.0013_outcomes").upgrade()


@pytest.mark.parametrize(
    ("request_", "steps", "status", "text"),
    [
        ("Hello.", ["Hi."], "answered", "Hi."),
        ("A pineapple?", [], "blocked", "a safety check refused it"),
        ("A fruit?", ["A pineapple."], "blocked", "a safety check held it back"),
        ("Look.", [LOOKUP, LOOKUP], "step limit", "I stopped after 2 steps"),
    ],
)
async def test_the_outcome_is_stored_and_a_turn_of_an_earlier_release_gets_the_same(request_, steps, status, text):
    async with engine_of(Scripted(*steps), Shop()) as engine:
        outcome = (await engine.submit(turn(request_), TurnOptions())).outcome
        assert outcome.status == status and text in outcome.text and bool(outcome.signed) == (status == "answered")
        assert await engine.runtime.store.read(lambda tx: tx.one(TurnRow, id="t1").outcome) == outcome

        await engine.runtime.store.write(migrate_again)
        migrated = (await engine.result("t1")).outcome
        assert (migrated.status, migrated.signed, migrated.cause) == (status, outcome.signed, outcome.cause)


async def test_a_turn_that_waits_comes_with_its_approval():
    async with engine_of(Scripted(REFUND), shop := Shop()) as engine:
        result = await engine.submit(turn("Refund."), TurnOptions())
    assert (result.outcome.status, result.outcome.text) == ("waiting", "`refund` needs approval.")
    assert [each.arguments for each in result.approvals] == [{"order": 17, "amount": 20}] and not shop.ran


async def test_middleware_and_history_hold_for_one_turn():
    async def stand_in(turn, call):
        return Result("lost in the post")

    history = [[Item(message={"role": "user", "content": "I am in Oslo."})]]
    options = TurnOptions((middleware.apply, lambda ctx, agent: replace(agent, executor=stand_in)), history)
    async with engine_of(model := Scripted(LOOKUP, "Sorry.", LOOKUP), shop := Shop()) as engine:
        await engine.submit(turn("Where is it?"), options)
        assert model.results == ["lost in the post"] and not shop.ran
        assert "Oslo" in model.seen()

        await engine.submit(turn("And now?", "t2"), TurnOptions())
        assert shop.ran == [("lookup", 17)] and "Oslo" not in model.seen()
