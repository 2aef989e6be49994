"""What a behaviour receives and what it returns."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from ..records import Json

NOTES = re.compile(r"\A<gateway-notes>(.*?)</gateway-notes>\n", re.DOTALL)


@dataclass
class ToolCall:
    name: str
    arguments: Json | str = field(default_factory=dict)
    """A string is sent as it is, so it can be broken JSON."""
    id: str = ""


@dataclass
class ToolResult:
    name: str
    text: str
    id: str


@dataclass
class Reply:
    text: str | None = None
    tool_calls: list[ToolCall] = field(default_factory=list)
    finish_reason: str | None = None
    usage: tuple[int, int] | None = None
    """Prompt and completion tokens. The default is one token for every four characters."""


def content_text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


@dataclass
class ModelRequest:
    raw: Json
    headers: dict[str, str] = field(repr=False)
    at: float = field(default_factory=time.monotonic)
    status: int = 0

    @property
    def model(self) -> str:
        return self.raw.get("model", "")

    @property
    def stream(self) -> bool:
        return bool(self.raw.get("stream"))

    @property
    def messages(self) -> list[Json]:
        return self.raw.get("messages") or []

    @property
    def tools(self) -> list[str]:
        """Names of the tools on offer."""
        return [tool["function"]["name"] for tool in self.raw.get("tools") or [] if "function" in tool]

    @property
    def system(self) -> str:
        prompts = (m for m in self.messages if m["role"] in ("system", "developer"))
        return "\n".join(content_text(m.get("content")) for m in prompts)

    @property
    def last_user(self) -> str:
        """Without the gateway's notes."""
        return NOTES.sub("", self._from_users[-1]) if self._from_users else ""

    @property
    def said(self) -> list[str]:
        """The texts after the system prompt, without the gateway's notes."""
        return [NOTES.sub("", content_text(m.get("content"))) for m in self.messages if m["role"] != "system"]

    @property
    def notes(self) -> str:
        """All that the gateway has put into user messages."""
        return "".join(notes for text in self._from_users for notes in NOTES.findall(text))

    @property
    def _from_users(self) -> list[str]:
        return [content_text(m["content"]) for m in self.messages if m["role"] == "user"]

    @property
    def transcript(self) -> str:
        return "\n".join(content_text(m.get("content")) for m in self.messages)

    @property
    def tool_results(self) -> list[ToolResult]:
        """Tool results since the last user message."""
        names: dict[str, str] = {}
        results: list[ToolResult] = []
        for message in self.messages:
            names |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls") or []}
            if message["role"] == "user":
                results = []
            elif message["role"] == "tool":
                call_id = message["tool_call_id"]
                results.append(ToolResult(names.get(call_id, ""), content_text(message["content"]), call_id))
        return results
