"""Each of the 64 cells: the option has its effect, or is refused with the name of a surface that applies it."""

import inspect
import json
from functools import partial
from pathlib import Path

import pytest
from pydantic import BaseModel

from gateway.app.sdk.options.contract import CONTRACT, Surface, table
from gateway.storage.audit.verification import read_export, verify
from seedgate import ConfigError, File, Gateway, agent, generate_text, gmi, stream_text, tool
from tests.fakes.telegram import Telegram
from tests.gateway.app.sdk.support import SURFACES, NoPineapple, Scripted, ask, call, gateway_of
from tests.harness import address
from tests.manual import ROOT

NAMED = dict(zip(SURFACES, Surface, strict=True))
REFUSED = {"memory": True, "channels": ["telegram:dm"], "agencies": {"launch": True}}


class Loaf(BaseModel):
    name: str
    grams: int


async def tools(surface, shop):
    answer = await ask(surface, Scripted(call("lookup", order=17)), tools=[shop.lookup])
    assert shop.ran == [("lookup", 17)] and answer.tool_calls[0].result == "shipped"


async def memory(surface):
    model = Scripted(call("remember", text="The spare key is under the heron"))
    await ask(surface, model, "Keep this.", "Where is the spare key?", memory=True)
    assert "heron" in model.seen() and "Keep this." not in model.seen()


async def rag(surface, tmp_path):
    (tmp_path / "bread.md").write_text("# Rye\n\nThe rye loaf bakes for 55 minutes.")
    await ask(surface, model := Scripted(), "How long does the rye loaf bake?", rag=["bread.md"])
    assert "55 minutes" in model.seen()


async def discovery(surface, shop):
    @tool(read_only=True)
    def filler() -> None:
        """Measure the weather."""

    many = [shop.refund, *(tool(name=f"gauge_{number}", read_only=True)(filler.function) for number in range(10))]
    await ask(surface, model := Scripted(), "Refund my order.", tools=many, discovery=True)
    assert {"refund", "discover_capabilities"} <= {*model.offered[0]} and len(model.offered[0]) < 11


async def guardrails(surface):
    model = Scripted("Try pineapple.")
    for prompt, asked in (("I like pineapple.", 0), ("What goes on pizza?", 1)):
        answer = await ask(surface, model, prompt, guardrails=[NoPineapple()])
        assert (answer.finish_reason, len(model.requests)) == ("blocked", asked) and "pineapple" not in answer.text


async def security(surface, shop):
    model = Scripted(call("lookup", order=17), "Shipped.", '{"passed": false, "severity": "high"}')
    answer = await ask(surface, model, tools=[shop.lookup], security="paranoid", hitl=lambda _: False)
    assert not shop.ran and answer.finish_reason == "blocked"
    assert answer.usage.total_tokens == 330


async def permissions(surface, shop):
    with pytest.raises(ConfigError, match="`browse` needs network"):
        await ask(surface, Scripted(), tools=[shop.browse], permissions={"network": False})


async def hitl(surface, shop):
    model = Scripted(call("refund", order=1, amount=5), call("refund", order=2, amount=5))
    await ask(surface, model, tools=[shop.refund], hitl=lambda asked: asked.arguments["order"] == 2)
    assert shop.ran == [("refund", 2, 5)]


async def emergent(surface):
    await ask(surface, model := Scripted(), emergent=True)
    assert "forge_tool" in model.offered[0]


async def voice(surface, server):
    models = {"transcribe": server.settings, "speak": server.settings}
    answer = await ask(surface, model := Scripted(), File("note.ogg", b"OggS"), voice=models)
    assert server.transcript in model.seen() and [file.data for file in answer.files] == [server.speech]


async def channels(surface, telegram):
    room = telegram.room("shop")
    settings, seed = {"accounts": {"telegram": telegram.settings}}, {"channels": [address(room)]}
    async with gateway_of(Scripted("From the chat.", "From the program."), settings, seed) as gw:
        await telegram.connected()
        await room.say(telegram.user("ana"), "Hello.", mention=True)
        await room.expect("From the chat.", 20)
        assert (await gw.process("desk", "Hello.")).text == "From the program."


async def output(surface):
    model = Scripted('{"name": "rye"}', '```json\n{"name": "rye", "grams": 750}\n```')
    assert (await ask(surface, model, output=Loaf)).output == Loaf(name="rye", grams=750)
    assert "grams" in model.seen(0) and "Field required" in model.seen(1)


async def provenance(surface, shop):
    answer = await ask(surface, Scripted(call("lookup", order=1)), tools=[shop.lookup], provenance={"export": "chain"})
    actions = [entry["action"] for entry in answer.provenance]
    assert actions == ["message", "verdict", "call.started", "call.ended", "answer"]
    assert verify(read_export(Path("chain")), answer.public_key).hash == answer.provenance[-1]["hash"]


async def observability(surface, shop, tmp_path):
    watched = {"trace_events": True, "usage_ledger": {"path": "usage.jsonl"}}
    answer = await ask(surface, Scripted(call("lookup", order=1)), tools=[shop.lookup], observability=watched)
    assert [event["type"] for event in answer.trace] == ["model", "tool", "model"]
    assert json.loads((tmp_path / "usage.jsonl").read_text())["totalTokens"] == 220


async def controls(surface, shop):
    model = Scripted(*[call("lookup", order=1)] * 5)
    answer = await ask(surface, model, tools=[shop.lookup], controls={"max_total_tokens": 200})
    assert (answer.finish_reason, len(model.requests), len(shop.ran)) == ("limit", 2, 1)


async def agencies(surface):
    await ask(surface, model := Scripted(), agencies={"launch": True})
    assert "launch_agency" in model.offered[0]


@pytest.fixture
async def telegram(sdks):
    async with Telegram() as fake:
        yield fake


def cells(refused):
    return [
        (name, each) for name, term in CONTRACT.items() for each in SURFACES if (NAMED[each] in term.refused) == refused
    ]


@pytest.fixture
def effect(request, option):
    """The function above that has the option's name, with the fixtures that it asks for."""
    show = globals()[option]
    return partial(show, *map(request.getfixturevalue, inspect.signature(show).parameters))


@pytest.mark.parametrize(("option", "surface"), cells(refused=False))
async def test_an_enforced_option_has_its_effect(option, surface, effect):
    await effect()


@pytest.mark.parametrize(("option", "surface"), cells(refused=True))
async def test_a_refused_option_names_the_surfaces_that_apply_it(option, surface):
    with pytest.raises(ConfigError) as raised:
        await ask(surface, model := Scripted(), **{option: REFUSED[option]})
    problem, _, advice = str(raised.value).partition("Use ")
    assert option in problem and NAMED[surface] in problem and not model.requests
    assert [each for each in Surface if each in advice] == [e for e in Surface if e not in CONTRACT[option].refused]


def test_there_are_64_cells_and_the_manual_has_their_table():
    assert len(cells(True) + cells(False)) == 64
    assert table() in (ROOT / "docs/guides/library.md").read_text()


@pytest.mark.parametrize("surface", [agent, generate_text, gmi, stream_text])
def test_each_option_is_a_named_parameter(surface):
    assert CONTRACT.keys() <= inspect.signature(surface).parameters.keys()


def test_a_gateway_takes_an_option_or_says_where_a_seed_writes_it():
    for name, term in CONTRACT.items():
        assert (name in inspect.signature(Gateway).parameters) == (term.seed_key is None)
    with pytest.raises(ConfigError, match=r"`rag` belongs to a seed.*`knowledge`"):
        gateway_of(Scripted(), rag=["docs"])


async def test_an_option_that_is_switched_off_is_no_fault():
    off = {"enabled": False}
    assert (await ask("generation", Scripted(), memory=off, channels=off, voice=off, rag=off, emergent=False)).text
