"""A gateway that has done some of everything."""

import re
from html import unescape

from gateway.storage.db.tables import Approval, TurnRow
from tests.fakes.model import ToolCall
from tests.gateway.app.console.support import REFUND, shop
from tests.gateway.features.forge.smith import LOOK, Smiths, compose
from tests.gateway.features.proactive.schedules.support import RARELY, tick

PAGES = ("/overview", "/seeds/shop", "/turns", "/schedules", "/forged", "/usage", "/audit")


def text_of(page):
    main = page.partition("<main")[2].partition("</main>")[0] or page
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", main)).split())


async def decide(console, button, kind="call"):
    (approval,) = console.site.rows(Approval, status="pending", kind=kind)
    await console.post("/press", value=f"{button}:{approval.id}:{approval.revision}")


async def make_busy(console, words):
    """`words` go wherever a person or a model can put text. Returns the id of a turn with an approved call."""
    site, smiths = console.site, Smiths(console.site)
    daily = {"name": "daily", "cron": RARELY, "text": words, "to": ["web:shop"], "approve": True}
    judge = site.model.settings | {"name": "openai/judge"}
    seed = shop(site, description=words, schedules=[daily], emergent=True, models={"judge": judge})
    seed["tools"] += ["lookup_order", "remind"]
    await console.start()
    await tick(site)
    forge, remind = compose("finder", LOOK, description=words), ToolCall("remind", {"text": words, "when": "2d"})
    await console.ask(forge, remind, ToolCall("add_note", {"text": words}), REFUND, words, text=words)
    await site.advance(90)
    await decide(console, "approve")
    (turn,) = site.rows(TurnRow)
    await smiths.cli("promote", "finder")
    await smiths.cli("promote", "finder")
    return turn.id
