"""The last word on a draft: when it has been written, and again when reviewers have approved it."""

from pydantic import JsonValue

from gateway.basics.clock import format_duration
from gateway.config.project import Project
from gateway.loop.agent import Agent
from gateway.loop.turn import Turn
from gateway.posting import duplicates, limits, manifests, stimuli, writer
from gateway.posting.observer import observe
from gateway.publishing.drafts import reason_to_review
from gateway.publishing.sponsor import Draft, Ending, Sponsor
from gateway.scene import Scene
from gateway.screening.signed import SignedAgentOutput
from gateway.store.documents import Run
from gateway.store.tables.posting import Observation
from gateway.store.transaction import Tx


class Publisher(Sponsor):
    async def equip(self, scene: Scene, run: Run, agent: Agent) -> Agent:
        return await writer.equip(scene, run, agent)

    def objection(self, tx: Tx, project: Project, draft: Draft) -> str | None:
        seed = project.seeds.get(draft.turn.seed)
        if not (seed and (posting := seed.settings.posting) and set(draft.run.to) <= set(map(str, posting.to))):
            return "The seed no longer posts there."
        if not draft.edited and (flaw := writer.flaw(draft.text)):
            return flaw
        if used_up := limits.posts_used_up(tx, project, seed.id, posting):
            return used_up
        if duplicates.repeats(tx, seed.id, draft.text):
            return "The seed has posted much the same within a day."
        return None

    def review(self, tx: Tx, project: Project, draft: Draft) -> str | None:
        seed = project.seeds[draft.turn.seed]
        if not (posting := seed.settings.posting):
            return None
        if (quarantine := posting.quarantine) and limits.since_joining(tx, seed.id) < quarantine:
            return f"The seed is in quarantine: every post of its first {format_duration(quarantine)} is reviewed."
        return reason_to_review(draft, posting.approve, f"seed {seed.id}")

    def manifest(self, scene: Scene, draft: Draft, signed: SignedAgentOutput) -> JsonValue:
        return manifests.sign(draft, signed, scene.runtime.keys.output_secret)

    def posted(self, tx: Tx, project: Project, draft: Draft, manifest: JsonValue) -> None:
        turn, depth = draft.turn, writer.Notes.model_validate(draft.run.notes).depth + 1
        _close(tx, turn, "posted")  # before others look at the gateway's limit
        for seed in project.seeds.values() if depth <= project.settings.posting.max_depth else ():
            if seed.settings.posting and turn.seed in seed.settings.posting.answers:
                observe(tx, project, seed, stimuli.post_of(turn.seed, turn.id, draft.text, depth))

    def ended(self, tx: Tx, project: Project, run: Run, turn: Turn, ending: Ending) -> None:
        _close(tx, turn, ending)


def _close(tx: Tx, turn: Turn, ending: Ending) -> None:
    tx.update(Observation, {"turn": turn.id}, outcome=ending, ended_at=tx.now)
