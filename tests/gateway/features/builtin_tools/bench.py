"""Runs built-in tools as the tool executor would, without a gateway around them."""

import json

import yaml

from gateway.core.addresses import Address
from gateway.core.people import OPERATOR
from gateway.core.places import place_of
from gateway.core.secrets import Secrets
from gateway.core.tool.execution import run
from gateway.features.registry import load
from gateway.llm.client.pool import ModelPool
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.runtime.runtime import Runtime
from tests.harness import ManualClock

KEY = "fake-key-9-marmalade"


class Bench:
    """`tools` is that section of gateway.yaml. Change it before the first call."""

    def __init__(self, folder):
        self.folder, self.tools, self.config, self.runtime = folder, {}, {}, None
        self.seed = {"instructions": "Help.", "tools": ["?*"], "security": "permissive"}

    def put(self, path, content=""):
        (file := self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def load(self):
        self.put("seeds/clerk.yaml", yaml.safe_dump(self.seed))
        return load(self.put("gateway.yaml", yaml.safe_dump({"tools": self.tools, **self.config})))

    def vendors(self, server, *names):
        keys = {name: {} if name in ("searxng", "duckduckgo", "whisper") else {"api_key": KEY} for name in names}
        self.tools["vendors"] = {name: {"api_url": server.url(f"/{name}"), **key} for name, key in keys.items()}

    async def result(self, tool, /, seconds=30, **arguments):
        if not self.runtime:
            project = self.load()
            clock, secrets = ManualClock(), Secrets(project.secrets)
            self.runtime = Runtime(project, None, None, None, clock, secrets, ModelPool(secrets, clock), None, {})
        seed, address = self.runtime.project.seeds["clerk"], Address("web", "clerk")
        ctx = TurnContext(self.runtime, seed, address, place_of(address), OPERATOR)
        parts = {"turn_context": ctx, "tools": seed.tools, "turn": None, "subcalls": None, "for_chat": None}
        context, called = BuiltInContext("clerk", "ana", str(address), "call", **parts), seed.tools[tool]
        return await run(called, called.signature.validate(arguments), context, seconds, self.runtime.secrets)

    async def text(self, tool, /, **arguments):
        return (await self.result(tool, **arguments)).text

    async def json(self, tool, /, **arguments):
        result = await self.result(tool, **arguments)
        assert result.ending == "done", result.text
        return json.loads(result.text)
