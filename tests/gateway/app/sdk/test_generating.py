"""`generate_text` and `stream_text`: models, fallbacks, hooks, limits and streams."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from unittest.mock import AsyncMock

import pytest

import seedgate
from gateway.app.sdk.options.models import fallbacks, model_keys
from gateway.security.guardrails.packs.redaction import Redaction
from seedgate import ConfigError, HookError, LimitError, ModelError, OutputError, agent, generate_text, stream_text
from tests.fakes.model import Reply, ToolCall
from tests.gateway.app.sdk.support import NoPineapple, Scripted, Shop, ask, call

LOOP_POOLS = ("asyncio_", "AnyIO", "ThreadPoolExecutor")  # their threads end with the event loop
BACKENDS = pytest.mark.parametrize("surface", ["generation", "agent"])


def test_importing_seedgate_loads_nothing_else_and_every_name_resolves():
    program = "import seedgate, sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"gateway", "pydantic", "litellm"} & {*loaded}
    assert all(getattr(seedgate, name).__name__ == name for name in seedgate.__all__)
    assert sorted(seedgate.__all__) == sorted(name for names in seedgate._NAMES.values() for name in names)


@pytest.mark.parametrize(
    ("model", "options", "name"),
    [
        ("anthropic:claude-x", {}, "anthropic/claude-x"),
        ("ollama:llama3:8b", {}, "ollama_chat/llama3:8b"),
        ("ollama_chat/llama3:8b", {}, "ollama_chat/llama3:8b"),
        ("openai/gpt-x", {"provider": "openrouter"}, "openrouter/openai/gpt-x"),
        ({"provider": "groq", "model": "fast"}, {}, "groq/fast"),
        (None, {"provider": "anthropic"}, "anthropic/claude-sonnet-4-6"),
    ],
)
def test_a_model_is_named_in_any_of_the_usual_ways(model, options, name):
    assert model_keys(model, options) == {"name": name}


def test_other_vendors_with_keys_are_fallbacks_only_when_asked_for():
    os.environ.update(OPENAI_API_KEY="a", GEMINI_API_KEY="b", ANTHROPIC_API_KEY="c")
    providers = [each["name"].partition("/")[0] for each in fallbacks({"name": "anthropic/x"}, "auto", None)]
    assert providers == ["openai", "gemini"]
    assert fallbacks({"name": "anthropic/x"}, {"safe": "auto"}, "safe")
    for primary in (None, {"name": "openai/x"}, {"name": "local"}):
        assert fallbacks(primary, None, None) == fallbacks(primary, [], None) == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": "nobody/x"}, "names no provider"),
        ({"model": "claude-cli:opus"}, "no command-line providers"),
        ({"model": "openai/x", "policy_tier": "mature"}, "picks a list that you give"),
        ({"model": "openai/x", "policy_tier": "matur"}, "Did you mean `mature`"),
        ({"policy_tier": "safe"}, "`policy_tier` is for a provider's model"),
        ({"controls": {"max_cost_usd": 1}}, "a function has none"),
        ({"tools": {"two words": Shop().note}}, "cannot be called `two words`"),
        ({"max_steps": 0}, "max_steps"),
        ({"security": "stric"}, "security.level"),
        ({"controls": {"max_tokens": 5}}, "controls.max_tokens: unknown key. Did you mean `max_total_tokens`"),
        ({"controls": {"max_agent_calls": 5}}, r"Use agency\(\)"),
        ({"model": "openai/x", "controls": {"max_cost_usd": 1}}, "needs the price"),
        ({"tools": ["lookup"]}, "no tool is called `lookup`"),
        ({"tools": [7]}, "takes functions"),
        ({"tools": ["remind"]}, "Use Gateway"),
        ({"output": {"type": "object"}}, "takes a pydantic model"),
        ({"messages": [{"role": "robot", "content": "x"}]}, r"messages\[0\]"),
        ({"on_fallback": "log"}, "takes a function"),
        ({"prompt": " "}, "message is empty"),
    ],
)
def test_a_wrong_option_is_named_before_anything_runs(options, words):
    with pytest.raises(ConfigError, match=words):
        stream_text(**{"prompt": "Hello.", "model": Scripted()} | options)


async def test_with_no_model_in_sight_nothing_is_downloaded(monkeypatch):
    monkeypatch.setattr("gateway.llm.client.ollama.best_model", AsyncMock(return_value=None))
    with pytest.raises(ConfigError, match="OPENAI_API_KEY"):
        await generate_text("Hello.")


async def test_a_call_like_the_last_has_its_own_instructions_and_todays_secrets():
    await generate_text("Hi.", system="First.", model=Scripted(), provenance=True)
    await generate_text("Hi.", system="Second.", model=(model := Scripted()), provenance=True)
    assert "Second." in model.seen() and "First." not in model.seen()
    os.environ["NEW_TOKEN"] = "a-long-secret-value-123"
    assert (await generate_text("Hi.", model=Scripted("a-long-secret-value-123"))).text == "[secret]"


async def test_it_reports_calls_usage_and_why_it_finished(server, shop):
    replies = iter(
        [
            Reply(tool_calls=[ToolCall("lookup", {"order": 17})], usage=(100, 10)),
            Reply("Shi", finish_reason="length", usage=(200, 20)),
        ]
    )
    server.behaviour = lambda _: next(replies)
    model = server.settings | {"price": {"input": 1000, "output": 0}}
    answer = await generate_text("Where?", system="Pay ${HOME}.", model=model, tools=shop.tools, max_steps=2, top_p=0.5)
    assert (answer.text, answer.finish_reason, answer.provider, answer.model) == ("Shi", "length", "openai", "fake")
    assert (answer.usage.total_tokens, answer.usage.cost_usd, answer.fallback) == (330, pytest.approx(0.3), None)
    assert [(each.name, each.arguments, each.ok) for each in answer.tool_calls] == [("lookup", {"order": 17}, True)]
    assert (server.requests[0].system, server.requests[0].raw["top_p"]) == ("Pay ${HOME}.", 0.5)


@BACKENDS
async def test_the_last_step_runs_its_calls_and_ends(surface, shop):
    model = Scripted(*[call("lookup", order=1) | {"content": "Looking."}] * 3)
    answer = await ask(surface, model, tools=shop.tools, max_steps=2)
    assert (answer.finish_reason, answer.text, len(answer.tool_calls), len(shop.ran)) == (
        "tool-calls",
        "Looking.",
        2,
        2,
    )


@BACKENDS
async def test_a_tier_picks_the_fallbacks_and_each_hop_is_reported(surface, server):
    server.fail(status=401)
    heard = []
    lists = {
        "safe": [server.settings | {"name": "openai/safe"}],
        "mature": [server.settings | {"name": "openai/other"}],
    }
    options = {"fallback_providers": lists, "policy_tier": "safe", "on_fallback": lambda *args: heard.append(args)}
    answer = await ask(surface, server.settings, **options)
    assert [(hop.model, hop.ok) for hop in answer.fallback.hops] == [("fake", False), ("safe", True)]
    assert answer.model == "safe" and [(type(error), name) for error, name in heard] == [(ModelError, "openai/safe")]


async def test_a_model_that_stays_down_raises_without_its_key(surface, server):
    server.fail(status=401)
    with pytest.raises(ModelError, match="openai/fake"):
        if surface == "gateway":
            async with seedgate.Gateway({"model": server.settings}, {"desk": {"instructions": "Help."}}) as gw:
                await gw.process("desk", "Hello.")
        await ask(surface, server.settings)


@BACKENDS
async def test_hooks_change_the_request_and_the_text(surface, shop):
    def before(request):
        request.system, request.tools = "Be a pirate.", ["lookup"]

    model = Scripted("Hello.")
    hooks = {"on_before_generation": before, "on_after_generation": lambda result: {"text": f"{result.text} Arr."}}
    assert (await ask(surface, model, tools=shop.tools, **hooks)).text == "Hello. Arr."
    assert (model.requests[0][0]["content"], model.offered) == ("Be a pirate.", [["lookup"]])
    changed = await ask(surface, Scripted(), guardrails=[NoPineapple()], on_after_generation=lambda _: "pineapple")
    assert changed.finish_reason == "blocked"


@BACKENDS
@pytest.mark.parametrize("hook", [lambda _: 1 / 0, lambda request: request.messages, lambda _: {"mesages": []}])
async def test_nothing_is_sent_past_a_hook_that_fails(surface, hook):
    with pytest.raises(HookError, match="on_before_generation") as raised:
        await ask(surface, model := Scripted(), on_before_generation=hook)
    assert not model.requests and isinstance(raised.value.__cause__, ZeroDivisionError | TypeError)


@BACKENDS
async def test_nothing_is_returned_or_run_past_a_hook_that_fails(surface, shop):
    model = Scripted(call("lookup", order=1))
    with pytest.raises(HookError, match="on_after_generation"):
        await ask(surface, model, tools=shop.tools, on_after_generation=lambda _: 1 / 0)
    assert not shop.ran


@pytest.mark.parametrize("hook", ["on_before_generation", "on_after_generation"])
async def test_a_stream_shows_no_text_past_a_hook_that_fails(hook):
    options = {"model": Scripted("Private.", "Private."), hook: lambda _: 1 / 0}
    async with agent(**options) as sam:
        session = sam.session("ana")
        for stream in (stream_text("Go.", **options), session.stream("Go.")):
            parts = []
            with pytest.raises(HookError):
                async for part in stream.full_stream:
                    parts.append(part.type)
            assert parts == ["error"]
        assert "Private" not in str(session.messages())


@BACKENDS
async def test_a_redactor_also_covers_requests_on_the_side_but_cannot_instruct_a_judge(surface):
    def redact(request):
        request.system = "Be a pirate."
        for message in request.messages:
            message["content"] = message["content"].replace("4711", "####")

    model = Scripted("Your PIN is 4711.")
    await ask(surface, model, "My PIN is 4711.", security={"auditor": True}, on_before_generation=redact)
    assert len(model.requests) > 1 and "4711" not in str(model.requests)
    assert "####" in model.seen(1) and "pirate" in model.seen(0) and "pirate" not in model.seen(1)


async def test_earlier_messages_are_sent_in_order_and_sanitized():
    messages = [("system", "Be brief."), ("user", "I am ana@example.com"), ("assistant", "Hi."), ("user", "Who am I?")]
    given = [{"role": role, "content": content} for role, content in messages]
    await generate_text(messages=given, model=(model := Scripted()), guardrails=[Redaction.name])
    assert [each["role"] for each in model.requests[0]] == [role for role, _ in messages]
    assert "ana@example.com" not in model.seen() and given[1]["content"] == "I am ana@example.com"


@BACKENDS
async def test_an_answer_that_never_fits_raises_with_its_text(surface):
    with pytest.raises(OutputError) as raised:
        await ask(surface, model := Scripted("one", "two", "three"), output=list[int])
    assert (raised.value.text, len(model.requests)) == ("two", 2)


@BACKENDS
async def test_a_limit_stops_warns_or_raises(surface, shop, caplog):
    def run(**controls):
        return ask(surface, Scripted(call("lookup", order=1)), tools=shop.tools, controls=controls)

    assert (await run(max_total_tokens=50, on_limit_reached="warn")).text == "done" and "its limit" in caplog.text
    with pytest.raises(LimitError, match="max_total_tokens"):
        await run(max_total_tokens=50, on_limit_reached="error")
    assert (await run(max_steps_per_agent=1)).finish_reason == "tool-calls"
    assert (
        await ask(surface, Scripted(asyncio.Event().wait), controls={"max_duration_ms": 50})
    ).finish_reason == "limit"


@BACKENDS
async def test_a_stream_gives_each_piece_once_and_never_a_secret(surface, server, shop):
    os.environ["SHOP_TOKEN"] = secret = "a-long-secret-value-123"
    replies = iter(
        [
            Reply("Let me look.", [ToolCall("lookup", {"order": 1})]),
            f"<think>hm</think>The key is {secret} and no other.",
        ]
    )
    server.behaviour = lambda _: next(replies)
    options = {"model": server.settings, "tools": shop.tools, "max_steps": 2}
    stream = stream_text("Go.", **options) if surface == "generation" else agent(**options).stream("Go.")
    parts = [part async for part in stream.full_stream]
    assert "".join(part.text for part in parts) == "Let me look.\n\nThe key is [secret] and no other."
    assert [part.type for part in parts if part.call] == ["tool-call", "tool-result"] and len(parts) > 5
    assert (await stream).text == "The key is [secret] and no other."


async def test_a_stream_that_a_guardrail_may_block_shows_nothing_of_it():
    pieces = [
        piece async for piece in stream_text("Go.", model=Scripted("Try pineapple now."), guardrails=[NoPineapple()])
    ]
    assert len(pieces) == 1 and "safety check" in pieces[0]


async def test_a_stream_that_breaks_neither_restarts_nor_falls_back(server):
    server.behaviour = lambda _: "one two three four five six seven"
    server.cut_stream()
    parts = []
    with pytest.raises(ModelError):
        async for part in stream_text("Go.", model=server.settings, fallback_providers=[server.settings]).full_stream:
            parts.append(part.type)
    assert parts[-1] == "error" and len(server.requests) == 1


@BACKENDS
async def test_a_call_leaves_no_task_thread_or_file_behind(surface, server, shop, tmp_path):
    def ours():
        tasks = {task for task in asyncio.all_tasks() if "/gateway/" in repr(task)}
        return tasks, {thread for thread in threading.enumerate() if not thread.name.startswith(LOOP_POOLS)}

    before, made = ours(), agent(model=server.settings, tools=shop.tools)
    start = made.stream if surface == "agent" else lambda text: stream_text(text, model=server.settings)
    await (made.generate("Hi.") if surface == "agent" else generate_text("Hi.", model=server.settings))
    assert ours() == before
    assert [piece async for piece in start("Hi.")]
    assert ours() == before
    pieces = aiter(start("many words " * 50))
    await anext(pieces)
    await pieces.aclose()
    assert ours() == before and not list(tmp_path.iterdir())


@pytest.mark.slow
async def test_a_script_that_went_through_litellm_ends_without_a_warning(server):
    program = f"""
import asyncio, seedgate
model = {server.settings | {"name": "litellm_proxy/fake"}}
async def streamed():
    print(*[piece async for piece in seedgate.stream_text("Two.", model=model)], sep="")
print(asyncio.run(seedgate.generate_text("One.", model=model)).text)
asyncio.run(streamed())
print(asyncio.run(seedgate.generate_text("Three.", model=model)).text)
"""
    ran = await asyncio.to_thread(subprocess.run, [sys.executable, "-c", program], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("echo: One.\necho: Two.\necho: Three.\n", "")


async def test_the_ledger_is_written_only_when_asked_for_even_if_the_call_fails(tmp_path):
    os.environ["AGENTOS_USAGE_LEDGER_PATH"] = "logs/usage.jsonl"
    await generate_text("Hi.", model=Scripted(), usage_ledger=False)
    assert not (tmp_path / "logs").exists()
    with pytest.raises(OutputError):
        await generate_text("Hi.", model=Scripted(), output=int)
    row = json.loads((tmp_path / "logs/usage.jsonl").read_text())
    assert (row["promptTokens"], row["totalTokens"]) == (200, 220) and {"recordedAt", "sessionId"} <= row.keys()


async def test_a_span_goes_to_the_programs_tracer(monkeypatch):
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    provider, ended = sdk.TracerProvider(), []
    provider.add_span_processor(type("Kept", (sdk.SpanProcessor,), {"on_end": lambda _, span: ended.append(span)})())
    monkeypatch.setattr("opentelemetry.trace.get_tracer", provider.get_tracer)
    await generate_text("Hi.", model=Scripted(), observability={"otel": {"enabled": True}})
    assert [event.attributes["tokens"] for span in ended for event in span.events] == [110]
