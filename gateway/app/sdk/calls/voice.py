"""`voice`: a note is transcribed before the turn, and its answer is spoken after it."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace

from gateway.app.sdk.calls.run_hooks import RunHooks
from gateway.app.sdk.errors import ModelError
from gateway.app.sdk.options import users
from gateway.app.sdk.results import Answer
from gateway.core.child_process import Unreadable
from gateway.core.places import place_of
from gateway.core.tool.definition import File
from gateway.features.usage.metering import metered
from gateway.llm.client.meter import Report
from gateway.llm.client.settings import ModelSettings
from gateway.llm.media import speech
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Runtime


@dataclass(frozen=True)
class Voice:
    """The speech steps of a library call. With a `runtime`, its calls count against that gateway's budgets."""

    run: RunHooks
    runtime: Runtime | None

    async def transcript(self) -> str:
        request, secrets = self.run.request, self.run.setup.secrets
        note, voice = request.prompt, request.seed.settings.voice
        if not (isinstance(note, File) and voice):
            return secrets.mask(str(note))
        try:
            return await speech.transcribe(voice.transcribe, note.name, note.data, secrets, self._metering)
        except Unreadable as error:
            raise ModelError(f"{note.name}: {error}.") from None

    async def spoken(self, answer: Answer) -> Answer:
        request, voice = self.run.request, self.run.request.seed.settings.voice
        if not (isinstance(request.prompt, File) and voice and voice.speak and answer.finish_reason == "stop"):
            return answer
        note = await speech.speak(voice.speak, answer.text, self.run.setup.secrets, self._metering)
        files = (*answer.files, File(note.name, note.data, note.mime)) if note else answer.files
        return replace(answer, files=files, usage=self.run.meter.usage)

    def _metering(self, role: str, model: ModelSettings, estimate: int) -> AbstractAsyncContextManager[Report]:
        request, meter = self.run.request, self.run.meter
        if not self.runtime:
            return meter.measured(model, estimate)
        address = users.address_of(request.requester, request.session)
        ctx = TurnContext(self.runtime, request.seed, address, place_of(address), request.requester, meter=meter)
        return metered(ctx, role, model, estimate)
