import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from gateway.llm.client.choice import PROVIDER_MODELS, choose
from gateway.llm.client.ollama import ollama_address
from gateway.llm.client.sdk import known_facts


class FakeOllama:
    def __init__(self):
        self.models = {}
        self.listing = None
        self.app = web.Application()
        self.app.add_routes([web.get("/api/tags", self._tags), web.post("/api/show", self._show)])

    async def _tags(self, request):
        models = [{"name": name, "remote_host": "elsewhere" if "cloud" in name else None} for name in self.models]
        return web.json_response({"models": models}) if self.listing is None else self.listing

    async def _show(self, request):
        return web.json_response({"capabilities": self.models[(await request.json())["model"]]})


@pytest.fixture
async def ollama():
    fake = FakeOllama()
    async with TestServer(fake.app) as fake.server:
        fake.environ = {"OLLAMA_HOST": f"127.0.0.1:{fake.server.port}"}
        yield fake


async def test_the_first_key_that_is_set_wins_and_is_not_shown(ollama):
    ollama.models = {"qwen": ["completion", "tools"]}
    keys = {"XAI_API_KEY": "sk-secret", "ANTHROPIC_API_KEY": "sk-secret", "OPENAI_API_KEY": " "}
    choice = await choose(ollama.environ | keys)
    assert (choice.name, choice.api_base) == (PROVIDER_MODELS["ANTHROPIC_API_KEY"], None)
    assert "ANTHROPIC_API_KEY" in choice.why and "sk-secret" not in choice.why


def test_litellm_has_a_price_and_tool_calling_for_every_default():
    for name in PROVIDER_MODELS.values():
        assert known_facts(name).get("supports_function_calling"), name
        assert known_facts(name).get("input_cost_per_token"), name


@pytest.mark.parametrize(
    ("models", "picked"),
    [
        ({"embed": ["embedding", "tools"], "gemma": ["completion"], "qwen": ["completion", "tools"]}, "qwen"),
        ({"big:cloud": ["completion", "tools"], "gemma": ["completion"], "phi": ["completion"]}, "gemma"),
    ],
)
async def test_ollama_gives_its_best_installed_chat_model(ollama, models, picked):
    ollama.models = models
    choice = await choose(ollama.environ)
    assert (choice.name, choice.api_base) == (f"ollama_chat/{picked}", f"http://{ollama.environ['OLLAMA_HOST']}")


async def test_without_a_chat_model_it_is_the_embedded_one(ollama):
    ollama.models = {"embed": ["embedding"]}
    choice = await choose(ollama.environ)
    assert (choice.name, choice.api_base) == ("local", None)
    assert "first look" in choice.why


@pytest.mark.parametrize(("status", "text"), [(500, ""), (200, "<html>"), (200, '{"models": 3}')])
async def test_something_else_on_ollamas_port_is_passed_over(ollama, status, text):
    ollama.listing = web.Response(status=status, text=text)
    assert (await choose(ollama.environ)).name == "local"


async def test_a_stopped_ollama_is_passed_over(ollama):
    await ollama.server.close()
    assert (await choose(ollama.environ)).name == "local"


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("[::1]", "http://[::1]:11434"),
        ("gpu.example/ollama", "http://gpu.example:11434/ollama"),
        ("https://gpu.example/", "https://gpu.example"),
    ],
)
def test_reads_the_forms_of_ollama_host(host, address):
    assert ollama_address(host) == address
