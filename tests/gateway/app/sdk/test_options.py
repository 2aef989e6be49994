"""The effect of each option that is no cell of the contract, where no other test shows it."""

import logging
import threading

import pytest

from gateway.features.memory.mechanisms import in_use
from seedgate import ConfigError, agent, generate_text, gmi
from tests.gateway.app.sdk.support import Scripted, ask, call, gateway_of

BACKENDS = pytest.mark.parametrize("surface", ["generation", "agent"])
SAMPLING = {"top_p": 0.5, "top_k": 7, "frequency_penalty": 0.1, "presence_penalty": 0.2, "stop": ["END"], "seed": 3}


@BACKENDS
async def test_the_connection_and_the_sampling_options_reach_the_provider(surface, server, shop):
    connection = {"provider": "openai", "api_key": server.token, "base_url": server.api_url}
    sent = SAMPLING | {"temperature": 0.3, "max_tokens": 99, "tool_choice": "none"}
    await ask(surface, "fake", tools=[shop.lookup], **connection, **sent)
    assert {name: server.requests[0].raw.get(name) for name in sent} == sent


def test_request_timeout_is_the_models():
    assert agent(model="openai/x", request_timeout="2m").seed.settings.model.timeout == 120


async def test_a_cost_limit_ends_the_turn(shop):
    priced = {"model": {"name": "openai/x", "price": {"input": 10_000, "output": 0}}}
    model, seed = Scripted(*[call("lookup", order=1)] * 5), {"tools": ["lookup"]}
    async with gateway_of(model, priced, seed, tools=shop.tools, controls={"max_cost_usd": 1.5}) as gw:
        answer = await gw.process("desk", "Hello.")
    assert (answer.finish_reason, answer.usage.cost_usd) == ("limit", pytest.approx(2))


async def test_an_answer_is_asked_for_again_as_often_as_controls_allow():
    controls = {"max_validation_retries": 2}
    assert (await generate_text("?", model=Scripted("a", "b", "3"), output=int, controls=controls)).output == 3


async def test_output_may_be_given_for_one_message():
    sam = agent(model=Scripted("1", "[2]", "true"))
    answers = [await sam.generate("?", output=int), await sam.session().send("?", output=list[int])]
    assert [each.output for each in (*answers, await sam.session().stream("?", output=bool))] == [1, [2], True]


async def test_a_mapping_names_its_tools(shop):
    tools = {"find": shop.lookup, "double": lambda number: number * 2}
    model = Scripted(call("find", order=1), call("double", number=4))
    await ask("generation", model, tools=tools, security="dangerous")
    assert model.results == ["shipped", "8"]


async def test_a_gate_can_ask_before_a_tool_is_forged():
    asked, code = [], {"mode": "sandbox", "code": "function execute() {}"}
    hitl = {"handler": lambda request: asked.append(request.tool), "approvals": {"before_emergent": True}}
    await ask("agent", Scripted(call("forge_tool", name="idle", implementation=code)), emergent=True, hitl=hitl)
    assert asked == ["forge_tool"]


async def test_skills_are_offered(tmp_path):
    (folder := tmp_path / "skills" / "proofing").mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\nname: proofing\ndescription: How long dough rises.\n---\nTwo hours.")
    await ask("agent", model := Scripted(call("read_skill", name="proofing")), skills=["skills"])
    assert "Two hours." in model.results[0]


async def test_embeddings_name_the_model_that_documents_are_searched_with(server, tmp_path):
    (tmp_path / "bread.md").write_text("The rye loaf bakes for 55 minutes.")
    await ask("generation", Scripted(), "How long?", rag=["bread.md"], embeddings=server.settings)
    assert server.embedded


def test_cognitive_mechanisms_are_applied_or_refused():
    options = {"model": Scripted(), "cognitive_mechanisms": {"novelty": False}}
    mechanisms = in_use(gmi(cognition="full", **options).seed.settings)
    assert mechanisms.suppression and not mechanisms.novelty
    with pytest.raises(ConfigError, match="cognition: full"):
        gmi(**options)


async def test_a_plain_memory_provider_does_not_block_the_event_loop():
    class Notebook:
        def get_context(self, text, *, token_budget):
            return f"Asked in {threading.get_ident()}."

    await ask("agent", model := Scripted(), memory_provider=Notebook())
    assert "Asked in" in model.seen() and str(threading.get_ident()) not in model.seen()


@pytest.mark.parametrize(("level", "logged"), [("info", True), ("silent", False)])
async def test_log_level_decides_what_is_logged(level, logged, caplog):
    with caplog.at_level(logging.DEBUG, "gateway"):  # which also puts the level back
        await generate_text("Hi.", model=Scripted(), observability={"log_level": level})
    assert ("The model callback" in caplog.text) == logged
