"""A seed with schedules, whose runs the model plays from a script."""

from dataclasses import dataclass
from datetime import datetime

from gateway.features.proactive.schedules import scheduler
from gateway.storage.db.tables import AuditEntry
from tests.harness import Script, Site, address

RARELY = "0 3 29 2 *"


@dataclass
class Job:
    site: Site
    name: str
    script: Script

    async def run(self, *steps):
        """As far as it goes without anybody's help."""
        self.script.steps = steps
        self.command("run")
        await self.site.settle()

    def command(self, verb, *more):
        return self.site.cli("schedules", verb, "shop", self.name, *more)

    @property
    def listed(self):
        return next(row for row in self.site.cli("schedules", "list") if row["name"] == self.name)


def add_job(desk, site, name="daily", **settings):
    """Unless it is given a time, it runs only when asked to."""
    script = site.director.script()
    entry = {"name": name, "to": [address(desk.room)], "approve": False}
    entry |= {} if settings.keys() & {"cron", "every", "at"} else {"cron": RARELY}
    entry |= {} if "text" in settings else {"prompt": f"Write the post. {script.tag}"}
    desk.seed.setdefault("schedules", []).append(entry | settings)
    return Job(site, name, script)


def set_clock(site, time):
    site.clock.advance(datetime.fromisoformat(time).timestamp() - site.clock.now())


async def start(site):
    await site.start()
    await tick(site)


async def tick(site, seconds=0, settle=True):
    await site.advance(seconds)
    await site.runtime.settle()
    await scheduler.check(site.runtime.services)
    await site.runtime.settle()
    if settle:
        await site.settle()


def posts(chat):
    return [message.text for message in chat.replies]


def entries(site, action):
    return [entry.details for entry in site.rows(AuditEntry, order="seq", action=action)]


async def ends(card, *words):
    await card.until(lambda message: not message.buttons and all(word in message.text for word in words))
