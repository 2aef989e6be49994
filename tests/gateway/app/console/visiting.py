"""People who sign in to the console from chat."""

import re

from tests.harness.site import person

NAMES = ("ana", "ben", "ravi", "rosa", "lex", "ida", "max", "noa")


class Office:
    """ana and ben may chat with `shop`, whose requests ravi and rosa decide. lex decides those of `legal`.

    ida audits, max is an admin, and nothing is open to noa.
    """

    def __init__(self, console):
        self.console, self.site = console, console.site

    async def start(self, platform="slack", group=None, **http):
        site, tools = self.site, {"tools": ["refund", "export"], "rules": [{"tool": "refund", "tier": 3}]}
        self.shop = await site.desk(platform, "shop", group, **tools)
        self.platform = self.shop.platform
        self.legal = await site.desk(platform, "legal", {"approvers": ["lex"]}, **tools)
        self.shop.seed["channels"] += [f"{platform}:dm", {"address": "web:shop", "allow": ["ana", "ben"]}]
        site.config["people"] = {name: person(self.platform, name) for name in NAMES}
        await self.console.start(**{"admins": ["max"], "auditors": ["ida"], **http})
        return self

    async def answer(self, name, chat=None):
        """The bot's answer to `/login`, with the addresses of its links."""
        user = self.platform.user(name)
        chat, words = chat or self.platform.dm(user), ["seedgate"] * (self.platform.name == "slack") + ["login"]
        await chat.command(user, *words)
        message = await chat.expect()
        return f"{message.text} {message.raw}"

    async def link(self, name):
        return path_in(await self.answer(name))

    async def sign_in(self, name):
        """Gives the headers of their browser."""
        return cookie_of(await self.console.request("POST", await self.link(name), {}))

    async def status(self, browser, path="/"):
        return (await self.console.request("GET", path, browser)).status

    async def sees(self, browser, *paths):
        return "".join([(await self.console.request("GET", path, browser)).body for path in paths])

    async def say(self, browser, *steps, text="please", chat="shop"):
        script = self.site.director.script(*steps)
        await self.console.post(f"/chat/{chat}", browser, text=f"{text} {script.tag}", id="same-for-all")
        return script


def path_in(text):
    found = re.search(r"/login/[\w-]+", text)
    return found and found[0]


def cookie_of(response):
    return {"Cookie": "; ".join(f"{cookie.key}={cookie.value}" for cookie in response.cookies.values() if cookie.value)}
