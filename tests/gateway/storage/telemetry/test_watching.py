"""One turn, as the log, `/metrics` and a trace collector see it."""

import json
import logging
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import BaseModel, TypeAdapter

from gateway.app.console.public_routes import PublicRoutes
from gateway.core.errors import ActionError
from gateway.core.secrets import Secrets
from gateway.llm.client.usage import FAILED, ModelCall, Usage
from gateway.storage.db.tables import TurnRow
from gateway.storage.telemetry import instrumentation
from gateway.storage.telemetry.logs import JsonFormatter, TextFormatter, logged_with
from gateway.storage.telemetry.metrics import metrics
from tests.fakes import Reply, ToolCall

PRIVATE = "pelican"


@pytest.fixture
async def talk(site):
    desk = await site.desk(tools=["lookup_order"])
    site.config["model"]["price"] = {"input": 1, "output": 1}
    metrics.cache_clear()

    async def one_turn():
        await site.start()
        calls = [ToolCall("lookup_order", {"order": 1}), ToolCall(PRIVATE, {"word": PRIVATE})]
        steps = Reply(tool_calls=calls, usage=(100, 10)), Reply(f"A {PRIVATE}.", usage=(200, 20))
        await site.ask(desk.room, "ana", *steps, text=PRIVATE)
        await desk.room.expect(PRIVATE)
        await site.settle()
        return site.rows(TurnRow)[0].id

    return one_turn


async def test_metrics_count_the_turn_and_hold_none_of_its_text(site, talk):
    await talk()
    app = web.Application()
    app.add_routes(PublicRoutes(site.service).routes())
    async with TestClient(TestServer(app)) as client:
        text = await (await client.get("/metrics")).text()
    samples = {
        (sample.name.removeprefix("seedgate_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["turns_total", "answered", "shop"] == samples["ready",] == 1
    assert samples["tokens_total", "input", "openai/fake", "shop"] == 300
    assert samples["cost_usd_total", "openai/fake", "shop"] == pytest.approx(0.00033)
    assert samples["tool_calls_total", "done", "lookup_order", "shop"] == 1
    assert samples["tool_calls_total", "failed", "other", "shop"] == 1
    assert samples["queued", "turns_queued"] == 0 and PRIVATE not in text


async def test_a_turn_is_one_trace_that_holds_none_of_its_text(site, talk):
    received = []

    async def collect(request):
        received.append(await request.read())
        return web.Response()

    app = web.Application()
    app.router.add_post("/v1/traces", collect)
    async with TestServer(app) as collector:
        site.config["telemetry"] = {"traces": str(collector.make_url(""))}
        turn = await talk()
        await site.stop()
    batches = [batch for body in received for batch in ExportTraceServiceRequest.FromString(body).resource_spans]
    *inner, root = [span for batch in batches for scope in batch.scope_spans for span in scope.spans]
    assert [span.name for span in inner] == [
        "chat fake",
        "execute_tool lookup_order",
        "execute_tool other",
        "chat fake",
    ]
    assert root.name == "invoke_agent shop" and {span.parent_span_id for span in inner} == {root.span_id}
    attributes = {each.key: each.value for span in (inner[0], root) for each in span.attributes}
    assert attributes["gen_ai.usage.input_tokens"].int_value == 100
    assert attributes["gen_ai.provider.name"].string_value == "openai"
    assert attributes["seedgate.turn"].string_value == turn and PRIVATE.encode() not in b"".join(received)


async def test_what_is_logged_in_a_turn_names_it(site, talk, caplog, monkeypatch):
    monkeypatch.setattr(caplog.handler, "formatter", JsonFormatter(Secrets()))  # all tests share the handler
    caplog.set_level(logging.INFO, "gateway.storage.telemetry")
    turn = await talk()
    entries = [json.loads(line) for line in caplog.text.splitlines()]
    (ended,) = [entry for entry in entries if entry.get("turn") == turn]
    assert ended["seed"] == "shop" and "answered" in ended["message"] and PRIVATE not in caplog.text


def test_a_json_line_is_one_line_with_no_secret():
    secret = 'a "quoted" secret'
    error = ValueError(f"wrong key {secret}")
    record = logging.LogRecord("x", logging.ERROR, "", 0, "one\ntwo %s", (secret,), (ValueError, error, None))
    with logged_with(turn="abc"):
        line = JsonFormatter(Secrets([secret])).format(record)
        assert "[turn abc]" in TextFormatter().format(record)
    assert "\n" not in line and "quoted" not in line and json.loads(line)["message"] == "one\ntwo [secret]"
    assert "turn" not in json.loads(JsonFormatter(Secrets()).format(record))


class Order(BaseModel):
    count: int


def select_a_column():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"SELECT {PRIVATE}")


def refuse():
    raise ActionError(PRIVATE)


def chained():
    try:
        int(PRIVATE)
    except ValueError as error:
        raise ExceptionGroup(PRIVATE, [KeyError(PRIVATE)]) from error


@pytest.mark.parametrize("formatter", [TextFormatter(), JsonFormatter(Secrets())])
@pytest.mark.parametrize(
    ("fail", "kept"),
    [
        (chained, "in chained.*ValueError.*KeyError.*ExceptionGroup"),
        (lambda: Order(count=PRIVATE), "ValidationError: Order: count int_parsing"),
        (lambda: Path("/nowhere", PRIVATE).read_text(), "FileNotFoundError: No such file"),
        (lambda: PRIVATE.nope, "AttributeError: nope"),
        (lambda: getattr(Path(), PRIVATE), "AttributeError"),
        (lambda: __import__(PRIVATE), "ModuleNotFoundError"),
        (lambda: eval(PRIVATE), "NameError"),
        (lambda: TypeAdapter(dict[str, int]).validate_python({PRIVATE: "x"}), "int_parsing"),
        (select_a_column, "OperationalError: SQLITE_ERROR"),
        (refuse, "ActionError"),
    ],
)
def test_a_traceback_says_what_broke_and_where_but_quotes_nobody(formatter, fail, kept):
    with pytest.raises(Exception) as raised:
        fail()
    line = formatter.format(logging.LogRecord("x", logging.ERROR, "", 0, "", (), (raised.type, raised.value, None)))
    assert re.search(kept, line, re.DOTALL) and PRIVATE not in line


@pytest.mark.parametrize("formatter", [TextFormatter(), JsonFormatter(Secrets())])
@pytest.mark.parametrize(
    ("logger", "message", "arguments"),
    [
        (instrumentation.__name__, "It failed: %r", (KeyError(PRIVATE),)),
        ("asyncio", f"It failed\nfuture: <Task exception=KeyError('{PRIVATE}')>", ()),
        ("asyncio", f"It failed in callback note('{PRIVATE}')", ()),
    ],
)
def test_a_line_does_not_quote_an_exception_either(formatter, logger, message, arguments):
    error = (KeyError, KeyError(PRIVATE), None)
    line = formatter.format(logging.LogRecord(logger, logging.ERROR, "", 0, message, arguments, error))
    assert "It failed" in line and "KeyError" in line and PRIVATE not in line


def test_a_failed_call_gives_an_unpriced_model_no_cost_of_zero():
    metrics.cache_clear()
    instrumentation.model_call("shop", "chat", ModelCall("unpriced", Usage(), FAILED, 0, 0))
    assert b"cost_usd_total{" not in metrics().exposition(True, {}, ())
