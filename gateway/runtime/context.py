"""Where a turn takes place. A seed's middleware and built-in tools see the gateway through this."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from channels.content import Reply
from channels.events import Place
from gateway.agent.loop.subcalls import SubCalls
from gateway.agent.loop.turn import Turn
from gateway.config.project import Seed
from gateway.config.wording import wording_at
from gateway.core.addresses import CONSOLE, Address
from gateway.core.notices import Wording
from gateway.core.people import OPERATOR, Actor
from gateway.core.places import conversation_id, covering, place_of, run_conversation
from gateway.core.tool.definition import Tool, ToolContext
from gateway.llm.client.meter import Meter
from gateway.runtime.runtime import Services
from gateway.storage.db.documents import ProactiveRun


@dataclass(frozen=True)
class TurnContext(Services):
    """The context of a turn: where it takes place, for whom, and the services that it may use.

    `turn` is the turn's id, and is empty for a command. A `run` ends in a post, and is set in a destination.
    Every model call that is made in this context is charged to its `meter`.
    """

    seed: Seed
    address: Address
    place: Place
    requester: Actor
    turn: str = ""
    run: ProactiveRun | None = None
    meter: Meter = field(default_factory=Meter, compare=False)
    cited_links: set[str] = field(default_factory=set, compare=False)  # in the trusted passages that it was shown

    @property
    def conversation(self) -> str:
        return run_conversation(self.seed.id, self.turn) if self.run else conversation_id(self.seed.id, self.address)

    @property
    def tenant(self) -> str | None:
        return self.project.tenant(covering(self.address.account, self.place))

    @property
    def person(self) -> str:
        """The requester's name in `people`, or else their id."""
        return self.project.people.key(self.requester.id)

    @property
    def wording(self) -> Wording:
        return wording_at(self.project, self.address.account, self.place, self.seed.id)

    def tool_context(self, call_id: str) -> ToolContext:
        places = covering(self.address.account, self.place)
        return self.project.tool_context(self.seed.id, self.requester, str(self.address), places, call_id)

    @property
    def shared(self) -> bool:
        """Whether others can read along."""
        return not self.address.peer and self.address.account != CONSOLE


def system_context(services: Services, seed: Seed) -> TurnContext:
    """For work that a seed does for nobody in particular."""
    address = Address(CONSOLE, seed.id)
    return TurnContext(services.runtime, seed, address, place_of(address), OPERATOR)


@dataclass(frozen=True, kw_only=True)
class BuiltInContext(ToolContext):
    """The context of a built-in tool.

    `tools` is all that the seed may use here. Only a composite tool makes calls through `subcalls`.

    `for_chat` does to a text what is done to an answer, and gives None if a guardrail blocks it.
    """

    turn_context: TurnContext
    turn: Turn
    tools: Mapping[str, Tool]
    subcalls: SubCalls
    for_chat: Callable[[str], Awaitable[Reply | None]]

    @property
    def untrusted(self) -> bool:
        """Whether untrusted content may have shaped this call."""
        return self.turn.untrusted or self.subcalls.state.untrusted
