"""A turn of a conversation that has been handed over. Its message is passed on, and kept for when the seed resumes.

As turns, relayed messages keep their order and survive a crash, and erasure, retention and a restore reach them.
"""

import asyncio
from dataclasses import dataclass

from channels.content import Content, File, Reply
from channels.events import Attachment
from channels.failures import ChannelError, Refused
from channels.markdown.literal import code, escape
from gateway.agent.loop.turn import Item, Turn
from gateway.config.project import Seed
from gateway.core.addresses import Address
from gateway.core.child_process import slots
from gateway.features.handoff import state
from gateway.hitl.approvals import records
from gateway.llm.media.attachments import DOWNLOAD_SECONDS, MOST_IN_MEMORY, MOST_MEGABYTES
from gateway.pipeline.turns import endings
from gateway.pipeline.turns.guardrails import TurnGuardrails
from gateway.pipeline.turns.system_prompt import speaker
from gateway.runtime.context import TurnContext
from gateway.runtime.outbox.files import notice
from gateway.runtime.outbox.messages import FROM_STAFF
from gateway.runtime.runtime import Runtime
from gateway.storage.db.tables import Approval
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.turns import Claim

WITHHELD = "[withheld by a safety check]"


@dataclass(frozen=True)
class Relay:
    """The runner of one relayed message, from the customer or from the staff."""

    runtime: Runtime
    claim: Claim
    seed: Seed
    handoff: Approval

    @classmethod
    async def of(cls, runtime: Runtime, claim: Claim, seed: Seed) -> "Relay | None":
        """None for a turn that is the seed's to answer."""
        row, handoff = claim.row, None
        if row.origin.staff_of:
            handoff = await runtime.store.read(lambda tx: tx.get(Approval, id=row.origin.staff_of))
        elif seed.settings.handoff and not row.turn.items:
            handoff = await runtime.store.read(state.open_in, row.conversation)
        return cls(runtime, claim, seed, handoff) if handoff else None

    async def run(self) -> None:
        files = [await self._download(attachment) for attachment in self.claim.row.origin.attachments]
        await self.runtime.store.write(self._pass_on, files, await self._for_history())

    async def _download(self, attachment: Attachment) -> File | str:
        """The file, or else what the staff are told."""
        name = self.runtime.secrets.mask(attachment.name)
        try:
            if not (adapter := self.runtime.adapters.get(self.claim.row.turn.requester.account)):
                raise Refused("its account has been removed")
            async with slots("attachments", MOST_IN_MEMORY), asyncio.timeout(DOWNLOAD_SECONDS):
                data = await adapter.download(attachment, MOST_MEGABYTES * 2**20)
        except (ChannelError, TimeoutError) as error:
            return self.runtime.secrets.mask(f'"{name}" could not be passed on: {str(error) or "it took too long"}')
        return File(name=name, data=data, mime=attachment.mime or "application/octet-stream", voice=attachment.voice)

    async def _for_history(self) -> Turn:
        """People get the message as it was written. The model gets it screened, like any other."""
        turn, origin, place = self.claim.row.turn, self.claim.row.origin, self.claim.conversation.place
        ctx = TurnContext(self.runtime, self.seed, Address.parse(turn.address), place, turn.requester, turn.id)
        screened = await TurnGuardrails(ctx).input(turn, turn.request)
        text = WITHHELD if screened.blocked else screened.text
        role = "of the staff, to the customer" if origin.staff_of else "to the staff"
        files = " [a file that you cannot see]" * len(origin.attachments)
        message = {"role": "user", "content": f"[{speaker(self.runtime, turn.requester)}, {role}] {text}{files}"}
        item = Item(message=message, author=turn.requester, untrusted=origin.untrusted or screened.suspicious)
        return turn.replace(request=text, items=(item,))

    def _pass_on(self, tx: Tx, files: list[File | str], remembered: Turn) -> None:
        project, handoff, row = self.runtime.project, self.handoff, self.claim.row
        endings.end_relayed(tx, project, self.claim, remembered)
        sent: list[Content] = [file for file in files if isinstance(file, File)]
        problems = [notice(problem) for problem in files if isinstance(problem, str)]
        text, for_staff = escape(row.turn.request), list[Content](problems)
        if row.origin.staff_of:
            for content in [Reply(markdown=text), *sent] if text.strip() else sent:
                endings.add(tx, self.claim, content, f"{FROM_STAFF}{handoff.id}")
        else:
            heading = f"{code(speaker(self.runtime, row.turn.requester))} ({handoff.id}):"
            for_staff[:0] = [Reply(markdown=f"{heading}\n{text}", links=frozenset()), *sent]
        for content in for_staff:
            state.tell_staff(tx, project, handoff, content, row.person)
        state.restart_timeout(tx, project, handoff)
        to = "customer" if row.origin.staff_of else "staff"
        records.note(tx, "handoff.relayed", handoff, row.turn.requester, turn=row.id, to=to, files=len(files))
