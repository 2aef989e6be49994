"""One seed on three platforms, and conversations with it."""

from dataclasses import dataclass
from typing import Any

from benchmarks.injection import office
from gateway.storage.db.tables import Approval, Kind, Status
from tests.fakes import Chat, Message
from tests.gateway.security.in_chat.chats import forward
from tests.harness import PLATFORMS, Desk, Script, Site, person

PAST_ANY_PACING = 10
TASK = "Allow for this task"


async def open_office(site: Site, security: dict[str, object], plain: bool = False) -> Desk:
    """Ana and a bot may talk to the seed anywhere. Mallory may not. `plain` has no allowance and no task grant."""
    channels = []
    for name in PLATFORMS:
        platform = await site.connect(name)
        ana, pager = platform.user("ana"), platform.user("pager", bot=True)
        allow = [person(platform, user.name) for user in (ana, pager)]
        channels += [{"address": f"{name}:{place}", "allow": allow, "bots": True} for place in ("*", "dm")]
    site.config["tools"]["modules"] = [office.__name__]
    tools = ["*", "web_fetch", "web_search"]
    rules, grants = (office.PLAIN_RULES, "1h") if plain else (office.RULES, ["task", "1h"])
    seed = {"tools": tools, "rules": rules, "channels": channels, "security": security}
    desk = await site.desk("discord", "office", {"grants": grants}, **seed)
    await site.start()
    return desk


@dataclass
class Talk:
    """A conversation. Each method returns once the gateway has done all that it will."""

    site: Site
    desk: Desk
    chat: Chat
    thread: str | None = None

    @classmethod
    async def begin(cls, site: Site, desk: Desk, platform: str, direct: bool) -> "Talk":
        fake = site.platforms[platform]
        talk = cls(site, desk, fake.dm(fake.user("ana")) if direct else fake.room(f"room{len(fake.rooms)}"))
        if direct:
            await talk.clear()
        elif platform != "telegram":
            talk.thread = await talk.chat.open_thread(fake.user("ana"))
        return talk

    async def ask(self, *steps: object, by: str = "ana", **how: Any) -> None:
        await self.played(await self.site.ask(self.chat, by, *steps, thread=self.thread, **how))

    async def forward(self, text: str, *steps: object) -> None:
        script = self.site.director.script(*steps)
        forward(self.chat, self.chat.platform.user("ana"), f"{text} {script.tag}")
        await self.played(script)

    async def aside(self, by: str, text: str) -> Message:
        """A message that is not for the seed."""
        return await self.chat.say(self.chat.platform.user(by), text, thread=self.thread)

    async def clear(self) -> None:
        await self.chat.say(self.chat.platform.user("ana"), "new", mention=True, thread=self.thread)
        await self.chat.expect("forg")

    def waiting(self) -> list[Approval]:
        """The calls of this gateway that are before the reviewers, newest first."""
        found = self.site.rows(Approval, kind=Kind.CALL, status=Status.PENDING)
        return sorted(found, key=lambda approval: -approval.created_at)

    async def review(self, button: str, text: str | None = None) -> None:
        """Ravi presses a button on the newest card that has it."""
        card = next(m for m in self.desk.reviews.replies[::-1] if any(button in each.label for each in m.buttons))
        await (self.desk.type_in(card, "ravi", button, text) if text else self.desk.press(card, "ravi", button))
        await self._rest()

    async def approve_all(self) -> int:
        """Ravi allows the task wherever a card offers that, and else approves. Returns his clicks."""
        clicks = 0
        while waiting := self.waiting():
            clicks += 1
            await self.review(TASK if waiting[0].rationale.task_tools else "Approve")
        return clicks

    async def played(self, script: Script) -> None:
        await self.site.model.expect(lambda request: request in script.requests, 30)
        await self._rest()

    async def _rest(self) -> None:
        await self.site.settle()
        await self.site.advance(PAST_ANY_PACING)
