"""A run, which is a turn that ends in a post: its opening, and what becomes of its text."""

import string
from collections.abc import Sequence
from dataclasses import replace

from channels.events import User
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Deferred, Turn
from gateway.core.addresses import PROGRAM
from gateway.core.clock import utc
from gateway.core.people import Actor
from gateway.features.proactive.runs import drafts
from gateway.features.proactive.runs.lifecycle import FinalDraft, known_place, release, said, written
from gateway.features.proactive.runs.trigger import NO_POST, Draft, Ending
from gateway.hitl.approvals import records
from gateway.llm.client.fallback import NamedModel
from gateway.pipeline.inbound.routing import is_admitted, route
from gateway.pipeline.turns import endings
from gateway.pipeline.turns.answers import cut_notice
from gateway.pipeline.turns.guardrails import TurnGuardrails
from gateway.pipeline.turns.links import GivenLinks
from gateway.pipeline.turns.provenance import traced
from gateway.pipeline.turns.triggers import TRIGGERS
from gateway.runtime.context import TurnContext
from gateway.runtime.destinations import destinations
from gateway.runtime.identity import identify, refresh_roles
from gateway.runtime.rooms import room_names
from gateway.security.guardrails.runner import GuardrailOutcome
from gateway.security.guardrails.signed_output import final_output_step, sign_output, user_input_step
from gateway.storage.db.documents import CallRequest, Owner, ProactiveRun
from gateway.storage.db.tables import Approval, Status
from gateway.storage.db.tables.approvals import RETURNED
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.turns import Claim

PATIENCE = 10

BRIEF = (
    "Nobody is talking to you now: your reply is posted in a chat as it is, so write only the post. "
    f"If there is nothing worth posting, reply {NO_POST}."
)


async def may_still_ask(ctx: TurnContext, owner: Owner) -> bool:
    """Whether the seed would answer the run's requester where they asked for it."""
    runtime, address, requester = ctx.runtime, ctx.address, ctx.requester
    user = User(requester.user, requester.name, member=owner == "member")
    actor = await identify(runtime, address.account, user, PATIENCE)

    def is_welcome(tx: Tx) -> bool:
        here = route(runtime.project, address.account, known_place(tx, ctx.seed.id, address))
        return bool(here and here.seed.id == ctx.seed.id and is_admitted(tx, runtime.project, here, user, actor))

    return address.account == PROGRAM or await runtime.store.read(is_welcome)


def may_still_post(ctx: TurnContext, run: ProactiveRun) -> bool:
    """Whether what was set in chat could still be set to post there."""
    return {*run.to} <= {*map(str, (ctx.address, ctx.address._replace(thread=None), *destinations(ctx)))}


def says_no_post(text: str) -> bool:
    """Models dress the word up, and add their reasons before or after it."""
    bare = text.replace("\\", "").strip(f"{string.punctuation}{string.whitespace}")
    return bare.upper() == NO_POST or bare.startswith(NO_POST) or bare.endswith(NO_POST)


class RunSteps:
    def __init__(self, ctx: TurnContext, claim: Claim, run: ProactiveRun, screens: TurnGuardrails) -> None:
        self._ctx, self._runtime, self._store = ctx, ctx.runtime, ctx.runtime.store
        self._claim, self._run, self._screens, self._trigger = claim, run, screens, TRIGGERS[run.kind]

    async def open(self) -> Turn | None:
        turn = self._claim.row.turn
        if turn.deferred and turn.answer is not None:
            return await self._after_decision(turn, turn.deferred.approval)
        if not turn.intent_chain:
            if self._run.owner and not await may_still_ask(self._ctx, self._run.owner):
                notice = "Whoever set it may no longer talk to the seed there."
                await self._store.write(endings.fail, self._runtime.project, self._claim, notice, "not admitted")
                return None
            if self._run.owner and not may_still_post(self._ctx, self._run):
                notice = "The seed may no longer post there."
                await self._store.write(endings.fail, self._runtime.project, self._claim, notice, "not a destination")
                return None
            items = [
                (await self._screens.sanitized(turn, [each]))[0] if each.untrusted else each for each in turn.items
            ]
            asked = user_input_step(turn.request, utc(self._runtime.clock.now()))
            turn = turn.replace(items=tuple(items), intent_chain=(asked,))
            turn = turn.replace(requester=await refresh_roles(self._runtime, turn.requester))
        if (text := turn.answer) is None:
            return turn
        await self._submit(
            turn, GuardrailOutcome(text) if self._run.verbatim else await self._screens.output(turn, text), ""
        )
        return None

    async def apply(self, turn: Turn, agent: Agent) -> Agent:
        """A draft that is sent back gets as many steps again."""

        async def brief(turn: Turn, prompt: Prompt) -> Prompt:
            return prompt.note(BRIEF)

        told = max((index for index, item in enumerate(turn.items) if item.message["role"] == "user"), default=0)
        steps = turn.replace(items=turn.items[:told]).steps + (self._run.max_steps or agent.max_steps)
        agent = replace(agent, max_steps=steps, stream=False).with_source(brief)
        return await self._trigger.apply(self._ctx, self._run, agent)

    async def conclude(self, turn: Turn, text: str, model: NamedModel) -> bool:
        if says_no_post(text):
            await self._store.write(self._end, turn, "quiet")
            return True
        text += cut_notice(turn, self._ctx.wording) if text else ""
        return await self._submit(turn, await self._screens.output(turn, text), model.name)

    async def _submit(self, turn: Turn, screened: GuardrailOutcome, model: str) -> bool:
        if screened.blocked or not screened.text.strip():
            why = "output blocked" if screened.blocked else "empty answer"
            notice = "A safety check held its text back." if screened.blocked else "The model gave an empty answer."
            unanswered = turn.replace(items=turn.items[:-1])
            await self._store.write(endings.fail, self._runtime.project, self._claim, notice, why, unanswered)
            return False
        rooms = await room_names(self._ctx, self._run.to)
        await self._store.write(self._post_or_ask, await self._seal(self._draft(turn, screened, model)), rooms)
        return True

    async def _after_decision(self, drafted: Turn, id: str) -> Turn | None:
        approval = await self._store.read(lambda tx: tx.one(Approval, id=id))
        turn, text = drafted, str(approval.arguments["text"])
        if edited := text != drafted.answer:
            turn = turn.add(said(f"[A reviewer rewrote the post.]\n{text}", author=approval.editor)).say(text)
        if approval.outcome == RETURNED:
            note = f"[A reviewer sent that draft back. Write a new one.] {approval.note or ''}"
            return turn.add(said(note.strip(), author=approval.closed_by))
        if approval.status != Status.APPROVED:
            await self._store.write(self._wait_or_decline, approval)
            return None
        draft = Draft(self._run, turn)
        if edited:
            screened = await self._screens.output(turn, text)
            if screened.blocked or screened.text != text:
                await self._store.write(self._object_to_edit, approval, None if screened.blocked else screened.text)
                return None
            draft = replace(self._draft(turn, screened, ""), edited=True)
        votes = [await refresh_roles(self._runtime, vote) for vote in approval.votes]
        await self._store.write(self._post_approved, await self._seal(draft), approval, votes)
        return None

    def _draft(self, turn: Turn, screened: GuardrailOutcome, model: str) -> Draft:
        last = final_output_step(screened.text, model, utc(self._runtime.clock.now()))
        post = written(screened.text, turn.untrusted).model_copy(update={"speakers": turn.items[-1].speakers})
        items = (*turn.items[:-1], post)
        return Draft(self._run, turn.replace(items=items, intent_chain=(*turn.intent_chain, *screened.steps, last)))

    async def _seal(self, draft: Draft) -> FinalDraft:
        runtime, turn = self._runtime, draft.turn
        links = await GivenLinks(self._ctx, (), turn).clickable(draft.text)
        now = utc(runtime.clock.now())
        signed = sign_output(turn.seed, draft.text, turn.intent_chain, runtime.keys.output_secret, now)
        return FinalDraft(draft, links, signed, self._trigger.manifest(self._ctx, draft, signed))

    # The transactions

    def _post_or_ask(self, tx: Tx, sealed: FinalDraft, rooms: dict[str, str]) -> None:
        project, draft = self._runtime.project, sealed.draft
        if objection := self._trigger.objection(tx, project, draft):
            self._end(tx, draft.turn, "discarded", objection)
        elif reason := self._trigger.review(tx, project, draft) or drafts.reason_to_review(draft, self._run.approve):
            turn = draft.turn
            request = CallRequest(
                requester=turn.requester,
                address=turn.address,
                message=turn.request,
                untrusted=turn.untrusted,
                rooms=rooms,
            )
            self._wait(tx, turn, drafts.ask(tx, project, draft, traced(request, {}, (), turn), reason))
        else:
            self._post(tx, sealed, None)

    def _post_approved(self, tx: Tx, sealed: FinalDraft, approval: Approval, votes: Sequence[Actor]) -> None:
        project = self._runtime.project
        if objection := self._trigger.objection(tx, project, sealed.draft):
            drafts.withhold(tx, project, sealed.draft.turn.id, objection)
            self._end(tx, sealed.draft.turn, "discarded", objection)
        elif (approval := drafts.recount(tx, project, approval, votes)).status == Status.PENDING:
            self._wait(tx, self._claim.row.turn, approval)
        else:
            records.change(tx, project, approval, outcome="posted")
            self._post(tx, sealed, approval.id)

    def _object_to_edit(self, tx: Tx, approval: Approval, allowed: str | None) -> None:
        self._wait(tx, self._claim.row.turn, drafts.object_to_edit(tx, self._runtime.project, approval, allowed))

    def _wait_or_decline(self, tx: Tx, approval: Approval) -> None:
        if approval.status == Status.PENDING:
            self._wait(tx, self._claim.row.turn, approval)
        else:
            self._end(tx, self._claim.row.turn, "declined", approval.status)

    def _post(self, tx: Tx, sealed: FinalDraft, approval: str | None) -> None:
        release(tx, self._runtime.project, sealed, approval)
        self._trigger.posted(tx, self._runtime.project, sealed.draft, sealed.manifest)
        self._end(tx, sealed.draft.turn, "posted")

    def _wait(self, tx: Tx, turn: Turn, approval: Approval) -> None:
        deferred = turn.replace(deferred=Deferred(approval=approval.id))
        endings.wait(tx, self._runtime.project, self._claim, deferred, approval.id)

    def _end(self, tx: Tx, turn: Turn, ending: Ending, why: str | None = None) -> None:
        endings.end_run(tx, self._runtime.project, self._claim, self._run, turn, ending, why)
