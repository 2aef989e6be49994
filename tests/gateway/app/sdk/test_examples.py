"""Each program in examples/ runs, against a provider that the environment names."""

import os
import runpy

import pytest

from tests.fakes.model import ToolCall
from tests.manual import ROOT

EXAMPLES = ROOT / "examples"
CALLS = {"lookup_order": {"order": 17}, "refund": {"order": 17, "amount": 20}}
PRINTS = {
    "approve": "Refunded $20.00 on order 17.",
    "embed": "Refunded $20.00 on order 17.",
    "extract": "item='rye' count=2",
    "remember": "caraway",
    "stream": "shipped",
    "team": "editor (ok)",
}


def behaviour(request):
    if request.tool_results:
        return request.tool_results[0].text
    if name := next((name for name in request.tools if name in CALLS), None):
        return ToolCall(name, CALLS[name])
    return '{"item": "rye", "count": 2}' if "JSON Schema" in request.system else request.transcript


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda file: file.stem)
async def test_an_example_runs(example, server, monkeypatch, capsys):
    monkeypatch.setattr("gateway.llm.client.choice.PROVIDER_MODELS", {"OPENAI_API_KEY": server.settings["name"]})
    monkeypatch.setattr("builtins.input", lambda _: "y")
    os.environ.update(OPENAI_API_KEY=server.token, OPENAI_BASE_URL=server.api_url, OPENAI_API_BASE=server.api_url)
    server.behaviour = behaviour
    await runpy.run_path(str(example))["main"]()
    assert PRINTS[example.stem] in capsys.readouterr().out
