"""`voice`: a note is transcribed before the turn, and its answer is spoken after it."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from gateway.basics.child import Unreadable
from gateway.basics.clock import Clock
from gateway.inference.metering import metered
from gateway.library.answers import Answer
from gateway.library.calls import users
from gateway.library.calls.watch import Watch
from gateway.library.errors import ModelError
from gateway.media import speech
from gateway.models.meter import Meter
from gateway.models.settings import ModelSettings
from gateway.places import place_of
from gateway.runtime import Runtime
from gateway.scene import Scene
from gateway.tools.definition import File


@dataclass(frozen=True)
class Voice:
    """With a `runtime`, its calls count against that gateway's budgets."""

    watch: Watch
    runtime: Runtime | None

    async def heard(self) -> str:
        errand, secrets = self.watch.errand, self.watch.setup.secrets
        note, voice = errand.prompt, errand.seed.settings.voice
        if not (isinstance(note, File) and voice):
            return secrets.mask(str(note))
        try:
            return await speech.transcribe(voice.transcribe, note.name, note.data, secrets, self._metering)
        except Unreadable as error:
            raise ModelError(f"{note.name}: {error}.") from None

    async def spoken(self, answer: Answer) -> Answer:
        errand, voice = self.watch.errand, self.watch.errand.seed.settings.voice
        if not (isinstance(errand.prompt, File) and voice and voice.speak and answer.finish_reason == "stop"):
            return answer
        note = await speech.speak(voice.speak, answer.text, self.watch.setup.secrets, self._metering)
        files = (*answer.files, File(note.name, note.data, note.mime)) if note else answer.files
        return replace(answer, files=files, usage=self.watch.meter.usage)

    @contextlib.asynccontextmanager
    async def _metering(self, role: str, model: ModelSettings, estimate: int) -> AsyncIterator[Meter]:
        errand = self.watch.errand
        address = users.address_of(errand.requester, errand.session)
        scene = self.runtime and Scene(self.runtime, errand.seed, address, place_of(address), errand.requester)
        async with (
            metered(scene, role, model, estimate) if scene else contextlib.nullcontext(Meter(model, Clock())) as meter
        ):
            yield meter
        for call in meter.calls:
            self.watch.meter.count(call)
