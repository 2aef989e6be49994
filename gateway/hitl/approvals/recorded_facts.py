"""The guard's facts as a verdict's audit entry keeps them, so that the call can be judged again by other rules."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from pydantic import BaseModel, JsonValue

from gateway.core.addresses import Address
from gateway.core.people import Actor, People
from gateway.core.tool.definition import Tool
from gateway.core.tool.signature import Arguments
from gateway.security.guard.decision import Facts
from gateway.security.guard.typed import stands_whole
from gateway.storage.db.documents import CallRequest


class RecordedFacts(BaseModel):
    """What a verdict depended on, besides the settings and the arguments.

    It is signed and can never be erased, so it holds ids, flags and names from the tool's schema, and nobody's text.

    `places` is the addresses that covered the conversation. `speakers` has everyone's roles by their id, and is left
    out if the requester alone had spoken. `typed` names the arguments that stood in the requester's own words.
    """

    places: tuple[str, ...]
    roles: tuple[str, ...] = ()
    unknown_roles: tuple[str, ...] = ()
    speakers: tuple[tuple[str, tuple[str, ...]], ...] = ()
    untrusted: bool = False
    suspicious: bool = False
    flagged: bool = False
    unsettled: bool = False
    given_address: bool = False
    typed: tuple[str, ...] = ()
    grants: tuple[tuple[str, str], ...] = ()
    task_grants: dict[str, str] = {}

    @classmethod
    def of(
        cls, facts: Facts, places: Sequence[Address], request: CallRequest, tool: Tool, arguments: Arguments
    ) -> Self:
        speakers = () if facts.alone else request.speakers
        instructions = [text for text in facts.typed if text != request.typed]

        def is_typed(value: JsonValue) -> bool:
            if stands_whole(value, request.typed):
                return True
            is_several = isinstance(value, list | dict)  # some of its parts may be from the instructions
            return is_several and stands_whole(value, *facts.typed) and not stands_whole(value, *instructions)

        return cls(
            places=tuple(map(str, places)),
            roles=tuple(sorted(request.requester.roles)),
            unknown_roles=tuple(sorted(facts.unknown_roles)),
            speakers=tuple(sorted({(each.id, tuple(sorted(each.roles))) for each in speakers})),
            untrusted=facts.untrusted,
            suspicious=facts.suspicious,
            flagged=facts.flagged,
            unsettled=facts.unsettled,
            given_address=facts.given_address is not None and facts.given_address == arguments.get(tool.fetches or ""),
            typed=tuple(name for name in tool.signature.names if name in arguments and is_typed(arguments[name])),
            grants=tuple(sorted(facts.grants)),
            task_grants=dict(facts.task_grants),
        )

    def restored(
        self,
        people: People,
        requester: str,
        tool: Tool,
        arguments: Arguments,
        instructions: str,
        uses: Mapping[str, int],
    ) -> Facts:
        """With today's `people` and instructions. The typed arguments' own values stand for the message."""

        def aliases(id: str, roles: Sequence[str]) -> frozenset[str]:
            return people.aliases(Actor(id=id, name="", roles=frozenset(roles)))

        typed = (text for name in self.typed for text in _texts(arguments.get(name)))
        return Facts(
            requester=aliases(requester, self.roles),
            unknown_roles=frozenset(self.unknown_roles),
            speakers=frozenset(aliases(*speaker) for speaker in self.speakers),
            untrusted=self.untrusted,
            given_address=str(arguments.get(tool.fetches or "")) if self.given_address else None,
            suspicious=self.suspicious,
            flagged=self.flagged,
            unsettled=self.unsettled,
            uses=uses,
            grants=frozenset(self.grants),
            task_grants=self.task_grants,
            typed=(*typed, instructions),
        )


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
    else:
        yield str(value)
