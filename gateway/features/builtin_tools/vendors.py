"""Asking a vendor's API, and saying what its refusals mean."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, TypeVar
from urllib.parse import urlencode, urlsplit

from pydantic import JsonValue, StringConstraints

from channels.fields import without_none
from gateway.config.builtin_tools import SERVICES
from gateway.config.project import Project
from gateway.core.tool.definition import ToolError
from gateway.security.egress.policy import EgressPolicy

if TYPE_CHECKING:
    from gateway.security.egress.client import Response

T = TypeVar("T")
Query = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]

SECONDS = 12  # so that a second vendor can be tried within a tool's default time
LONGEST_FIELD = 2000
LONGEST_COMPLAINT = 200
BAD_KEY = "refused the key. An operator has to correct it"
NO_QUOTA = "has no quota left. An operator has to raise it, or wait for it to renew"
TOO_FAST = "is being asked too often. Try again later"
DOWN = "is not working just now. Try again later"

# Vendors disagree about statuses: no credits is a 400 at Serper and a 401 at ElevenLabs, and a bad key a 422 at Brave.
_SIGNS = {
    NO_QUOTA: ("not enough credits", "run out of searches", "apikeyexhausted", "quota_exceeded", "insufficient_quota"),
    TOO_FAST: ("rate limit exceeded",),
    BAD_KEY: ("subscription_token_invalid", "invalid_api_key", "invalid or missing api key", "invalid api key"),
}
_STATUSES = {401: BAD_KEY, 402: NO_QUOTA, 403: BAD_KEY, 429: TOO_FAST}
_COMPLAINTS = ("message", "error", "error.message", "error.detail", "detail.message", "err_msg", "meta.msg")


@dataclass(frozen=True)
class Vendor:
    """A client for a vendor's API.

    Its `url` is the operator's choice, so it may be private. No redirect leads to another host.
    """

    name: str
    url: str
    key: str = field(repr=False)

    def failure(self, what: str) -> ToolError:
        return ToolError(f"{SERVICES[self.name].label} {what}.")

    async def send(
        self,
        path: str,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        body: bytes | Mapping[str, object] | None = None,
        seconds: float = SECONDS,
        most_bytes: int = 5_000_000,
    ) -> "Response":
        """A request with a `body` is a POST, and a mapping goes as JSON. Whatever is None is left out."""
        from gateway.security.egress.client import fetch

        if isinstance(body, Mapping):
            body, headers = (
                json.dumps(without_none(body)).encode(),
                {"Content-Type": "application/json", **(headers or {})},
            )
        url = f"{self.url}{path}?{urlencode(without_none(query or {}), doseq=True)}".removesuffix("?")
        hosts, method = [urlsplit(self.url).hostname or ""], "GET" if body is None else "POST"
        return await fetch(
            url,
            EgressPolicy(hosts, hosts),
            method=method,
            headers=headers,
            body=body,
            seconds=seconds,
            most_bytes=most_bytes,
        )

    def accepted(self, response: "Response") -> "Response":
        if response.ok:
            return response
        text = response.text[:5000].lower()
        by_sign = (meaning for meaning, signs in _SIGNS.items() if any(sign in text for sign in signs))
        meaning = next(
            by_sign, _STATUSES.get(response.status, DOWN if response.status >= 500 else "refused the request")
        )
        complaint = _complaint(response).replace(self.key or "\0", "[key]")[:LONGEST_COMPLAINT]
        raise self.failure(f"{meaning} ({f'HTTP {response.status}: {complaint}'.removesuffix(': ')})")

    def parsed(self, response: "Response") -> JsonValue:
        if not isinstance(answer := _json(self.accepted(response)), dict):
            raise self.failure("did not answer with the JSON of its API")
        return answer

    async def get(self, path: str, query: Mapping[str, object], headers: Mapping[str, str] | None = None) -> JsonValue:
        return self.parsed(await self.send(path, query, {"Accept": "application/json", **(headers or {})}))


def set_up(project: Project, names: Sequence[str]) -> list[Vendor]:
    """Those of `names` that have what they need."""
    found = {name: project.settings.tools.vendors.access(name, project.variables) for name in names}
    return [Vendor(name, *access) for name, access in found.items() if access]


def chosen(project: Project, names: Sequence[str], wanted: str | None = None) -> list[Vendor]:
    """The one that the model `wanted`, or else all that are set up."""
    if vendors := set_up(project, names if wanted in (None, "auto") else [str(wanted)]):
        return vendors
    others = ", ".join(vendor.name for vendor in set_up(project, names)) or "none"
    raise ToolError(f"the provider {wanted or names[0]} is not set up here. Those that are: {others}.")


async def first_to_answer(vendors: Sequence[Vendor], ask: Callable[[Vendor], Awaitable[T]]) -> T:
    failures = []
    for vendor in vendors:
        try:
            return await ask(vendor)
        except ToolError as error:
            failures.append(str(error))
    raise ToolError("\n".join(failures))


def value_at(answer: JsonValue, path: str) -> JsonValue:
    """The value at a path such as `web.results`. Any part of an answer may be missing or null."""
    for key in path.split("."):
        answer = answer.get(key) if isinstance(answer, dict) else None
    return answer


def text_at(answer: JsonValue, path: str, longest: int = LONGEST_FIELD) -> str:
    return value[:longest].strip() if isinstance(value := value_at(answer, path), str) else ""


def rows_at(answer: JsonValue, path: str) -> list[JsonValue]:
    return value if isinstance(value := value_at(answer, path), list) else []


def table_at(answer: JsonValue, path: str, **columns: str) -> list[dict[str, str]]:
    """The rows at `path` that have a `url`, with the texts that `columns` point at. Empty texts are left out."""
    rows = ({name: text for name, at in columns.items() if (text := text_at(row, at))} for row in rows_at(answer, path))
    return [row for row in rows if "url" in row]


def _json(response: "Response") -> JsonValue:
    try:
        answer: JsonValue = json.loads(response.body)
    except (ValueError, RecursionError):
        return None
    return answer


def _complaint(response: "Response") -> str:
    if (answer := _json(response)) is None:
        return "" if "html" in response.mime else " ".join(response.text[:LONGEST_FIELD].split())
    said = (*(text_at(answer, path) for path in _COMPLAINTS), *map(str, rows_at(answer, "errors")))
    return next(filter(None, said), "")
