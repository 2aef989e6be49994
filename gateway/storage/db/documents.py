"""What the tables keep as JSON. Stored data must keep opening, so a new field needs a default."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, JsonValue

from channels.content import Asked
from channels.events import Attachment, Quoted
from gateway.agent.loop.turn import Item
from gateway.core.people import Actor
from gateway.security.guard.typed import without_quotes
from gateway.security.guardrails.signed_output import SignedAgentOutput


class _Document(BaseModel):
    model_config = ConfigDict(frozen=True)


Owner = Literal["member", "guest"]
"""Whether the platform vouched for someone as one of the team when they set a schedule in chat."""


class ProactiveRun(_Document):
    """What makes a turn end in a post, and not in an answer. Its `kind` chooses the trigger, and `notes` are for that.

    A `verbatim` text is the operator's own, and passes no guardrail.
    """

    kind: str
    name: str
    to: tuple[str, ...]
    approve: bool | Literal["auto"] = "auto"
    max_steps: int | None = None
    verbatim: bool = False
    owner: Owner | None = None
    notes: dict[str, JsonValue] = {}


class CarriedHistory(_Document):
    """The earlier turns that a request brought with it. `digest` is of the whole request, and tells a retry of it."""

    turns: tuple[tuple[Item, ...], ...]
    digest: str


class Origin(_Document):
    """The message that began a turn, apart from its text. A `run` began with none.

    `public` says that anyone may talk there. With `thread_since`, the thread's messages after that time are context.
    `guardrails` is those of the program that began the turn, which may not go on in a process that lacks one.
    """

    asked: Asked
    link: str | None = None
    untrusted: bool = False
    public: bool = False
    member: bool = False
    quoted: Quoted | None = None
    attachments: tuple[Attachment, ...] = ()
    thread_since: float | None = None
    skill_command: str | None = None
    staff_of: str | None = None  # the hand-off in which staff wrote this to the customer
    run: ProactiveRun | None = None
    history: CarriedHistory | None = None  # in place of the conversation's
    guardrails: tuple[str, ...] = ()
    model_function: bool = False  # its program answered for every model, so no provider may take over


OutcomeStatus = Literal[
    "answered", "waiting", "blocked", "empty", "step limit", "over budget", "failed", "stopped", "ended"
]
"""`blocked` is by a guardrail. `ended` is for a turn with nobody to answer: a proactive or a restored one."""


class Outcome(_Document):
    """What became of a turn: its `signed` answer, or else the `notice` that stands in its place, and the `cause`."""

    status: OutcomeStatus
    signed: SignedAgentOutput | None = None
    notice: str = ""
    cause: str = ""
    continued: bool = False  # after the step limit, by the Continue button

    @property
    def text(self) -> str:
        return str(self.signed.content) if self.signed else self.notice


ValueSource = Literal["typed", "outside", "other"]
"""The requester typed it, it appears only in untrusted content, or neither."""


class Provenance(_Document):
    """Where the value that the model gave an argument came from."""

    argument: str
    value: JsonValue
    source: ValueSource


class CallRequest(_Document):
    """Who asked for something that reviewers see, and in which circumstances. It is enough to guard it again.

    `earlier` and `since` are the requester's messages around `message`. `sources` says what brought untrusted content.
    `rooms` has names by address, and an empty one for a private room. An erasure keeps only `requester` and `address`.
    """

    requester: Actor
    address: str
    message: str = ""
    link: str | None = None
    speakers: frozenset[Actor] = frozenset()
    untrusted: bool = False
    suspicious: bool = False
    given_address: str | None = None  # the one that the call fetches, if the model did not make it up
    turn: str = ""
    own_words: bool = False  # `message` is not a forward's, a bot's or a model's
    in_person: bool = False  # the requester is a person, and `address` is their conversation
    earlier: tuple[str, ...] = ()
    since: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    provenance: tuple[Provenance, ...] = ()
    rooms: dict[str, str] = {}

    @property
    def typed(self) -> str:
        """What the requester wrote themselves."""
        return without_quotes(self.message) if self.own_words else ""


class Rationale(_Document):
    """Why a call is before reviewers. `definition` is the tool's fingerprint at the time.

    `running_in` is the process in which a call that has timed out is still running.

    `task_tools` is what "Allow for this task" covers, and `task_granted` says that this was the decision.
    `covered_by` is the request whose task grant let this call run.
    """

    reasons: tuple[str, ...] = ()
    plain: tuple[str, ...] = ()  # the guard's `reasons` in a card's words
    preview: str | None = None
    destructive: bool = False
    definition: str = ""
    rule: str = ""
    quorum: int = 1
    grantable: bool = False
    task_tools: tuple[str, ...] = ()
    task_granted: bool = False
    covered_by: str | None = None
    composite: bool = False
    personal: bool = False  # it acts with the requester's own account
    approved_in: str | None = None  # the request that approved it, while it waits for a sign-in
    repeats: str | None = None  # a warning that the call may be a repeat
    running_in: str | None = None

    def because(self, reason: str, running_in: str | None = None) -> "Rationale":
        """For another question about the same call."""
        return self.model_copy(update={"reasons": (reason,), "plain": (), "running_in": running_in})


class PromptAddition(NamedTuple):
    """What one source of context did to a prompt. A figure is negative where it took something away."""

    source: str
    characters: int
    messages: int
    tools: int
    untrusted: bool
    seconds: float


class Receipt(_Document):
    """One message on a platform, and a digest of what it shows."""

    message: str
    digest: str
