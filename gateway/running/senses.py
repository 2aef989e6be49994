"""What images and voice notes need of a turn after it has opened."""

from functools import partial

from gateway.inference.metering import metered
from gateway.loop.turn import Turn
from gateway.media import speech
from gateway.media.attachments import CANNOT_SEE
from gateway.media.images import has_images, without_images
from gateway.running import endings
from gateway.runtime import Runtime
from gateway.scene import Scene
from gateway.store.transaction import Tx
from gateway.work import turns
from gateway.work.turns import Claim


async def admit_unseen(runtime: Runtime, claim: Claim, turn: Turn) -> Turn:
    """For a model that was taken to see, and has now refused to. Returns the turn without its images."""
    if not has_images(turn.items):
        return turn
    unseen = without_images(turn)

    def admit(tx: Tx) -> None:
        turns.save(tx, claim, turn=unseen)
        endings.remark(tx, claim, f"I could not look at what you sent: {CANNOT_SEE}.")

    await runtime.store.write(admit)
    return unseen


async def answer_aloud(scene: Scene, claim: Claim, markdown: str) -> None:
    """Only once the text is in the outbox, so that no failure here can cost it."""
    runtime, voice = scene.runtime, scene.seed.settings.voice
    speaker = voice and voice.speak
    spoken_to = any(attachment.voice for attachment in claim.row.origin.attachments)
    if (
        speaker
        and spoken_to
        and (note := await speech.speak(speaker, markdown, runtime.secrets, partial(metered, scene)))
    ):
        await runtime.store.write(lambda tx: None if turns.is_erased(tx, scene.turn) else endings.add(tx, claim, note))
