"""What can be made of a message's attachments. One that cannot be read never costs the others."""

import asyncio
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from channels.contract import Adapter
from channels.events import Attachment
from channels.failures import ChannelError, Refused
from gateway.agent.loop.turn import Item
from gateway.core.child_process import Unreadable, slots
from gateway.core.decoding import media_type
from gateway.core.notices import STANDARD, Wording
from gateway.core.people import Actor
from gateway.core.secrets import Secrets
from gateway.core.tool.execution import shorten
from gateway.llm.client.meter import Metering
from gateway.llm.media import documents, images, speech
from gateway.llm.media.settings import Voice

log = logging.getLogger(__name__)

MOST_FILES = 10  # a whole album
MOST_EARLIER_FILES = 5
MOST_MEGABYTES = 20
MOST_IN_MEMORY = 16
DOWNLOAD_SECONDS = 60
LONGEST_NAME = 80


@dataclass
class Received:
    """What was read from a message's attachments.

    `problems` has one line of plain text for each thing that was left out.
    """

    files: list[Item] = field(default_factory=list)
    transcripts: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def items(self) -> list[Item]:
        """The model hears of the problems too, or it would answer about a file that it never saw."""
        told = [f"[About the attachments, you have already told the sender: {line}]" for line in self.problems]
        return self.files + [Item(message={"role": "user", "content": text}, untrusted=True) for text in told]


@dataclass(frozen=True)
class Reader:
    """The reader of a message's attachments.

    There is no `adapter` if the account has been removed since the message came.
    """

    adapter: Adapter[Any] | None
    secrets: Secrets
    voice: Voice | None
    metering: Metering
    sees_images: bool
    wording: Wording = STANDARD
    seconds_to_parse: float = 20

    async def read(self, attachments: Sequence[Attachment]) -> Received:
        received = Received()
        for attachment in attachments[:MOST_FILES]:
            name = _harmless(self.secrets.mask(attachment.name))
            try:
                async with slots("attachments", MOST_IN_MEMORY):
                    if attachment.voice:
                        transcript, omissions = await self._transcript(name, attachment)
                        received.transcripts.append(transcript)
                    else:
                        file, omissions = await self._file(name, attachment)
                        received.files.append(file)
                received.problems += omissions
            except Unreadable as reason:
                key = "voice_unreadable" if attachment.voice else "file_unreadable"
                received.problems.append(self.wording.say(key, name=name, reason=reason))
        if (more := len(attachments) - MOST_FILES) > 0:
            received.problems.append(self.wording.say("too_many_files", limit=MOST_FILES, count=more))
        return received

    async def read_earlier(self, posted: Sequence[tuple[Actor, Attachment]]) -> Received:
        """The newest files of earlier messages. Each keeps its `author`, so that erasing that person reaches it."""
        received = Received()
        for author, attachment in posted[-MOST_EARLIER_FILES:]:
            if attachment.voice:  # its transcript would pass for the requester's own words
                received.problems.append(self.wording.say("earlier_voice"))
                continue
            one = await self.read([attachment])
            received.files += (file.model_copy(update={"author": author}) for file in one.files)
            received.problems += one.problems
        if (more := len(posted) - MOST_EARLIER_FILES) > 0:
            received.problems.append(self.wording.say("too_many_earlier_files", limit=MOST_EARLIER_FILES, count=more))
        return received

    async def _transcript(self, name: str, attachment: Attachment) -> tuple[str, list[str]]:
        if not self.voice:
            raise Unreadable("voice is turned off here. Please type it")
        transcript = await speech.transcribe(
            self.voice.transcribe, name, await self._download(attachment), self.secrets, self.metering
        )
        cut = self.wording.say("voice_too_long", limit=f"{documents.LONGEST_TEXT:,}")
        return shorten(transcript, documents.LONGEST_TEXT), [cut] if len(transcript) > documents.LONGEST_TEXT else []

    async def _file(self, name: str, attachment: Attachment) -> tuple[Item, list[str]]:
        if media_type(data := await self._download(attachment)) not in images.TYPES:
            return await documents.read(name, data, self.secrets, self.wording, self.seconds_to_parse)
        if not self.sees_images:
            raise Unreadable("my model cannot see images")
        return await images.read(name, data, self.wording, self.seconds_to_parse)

    async def _download(self, attachment: Attachment) -> bytes:
        if (attachment.size or 0) > (limit := MOST_MEGABYTES * 1_000_000):
            raise Unreadable(f"it is larger than {MOST_MEGABYTES} MB")
        try:
            if not self.adapter:
                raise Refused("the account is gone")
            async with asyncio.timeout(DOWNLOAD_SECONDS):
                data = await self.adapter.download(attachment, limit)
        except (ChannelError, TimeoutError) as error:
            log.warning("An attachment could not be downloaded: %s", self.secrets.mask(str(error)) or "no answer")
            raise Unreadable(f"it could not be downloaded. Send it again, at up to {MOST_MEGABYTES} MB") from None
        if not data:
            raise Unreadable("it is empty")
        return data


def _harmless(name: str) -> str:
    """The sender chooses the name, and it is shown inside our own sentences. Its end has the file's type."""
    return re.sub(r"[^\w .,()+-]", "_", name)[-LONGEST_NAME:].strip() or "file"
