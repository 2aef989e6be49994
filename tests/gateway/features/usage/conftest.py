import pytest

from gateway.core.addresses import Address
from gateway.core.people import Actor
from gateway.core.places import place_of
from gateway.features.usage.models import ask
from gateway.runtime.context import TurnContext
from tests.harness import address


@pytest.fixture
def named(site):
    """The fake model's settings under another name."""
    return lambda name, **more: site.model.settings | {"name": f"openai/{name}"} | more


@pytest.fixture
async def room(site):
    """The seed `shop` answers there, and alerts go to the room `alerts`."""
    discord = await site.connect("discord")
    site.config["alerts"] = address(discord.room("alerts"))
    site.seed("shop", channels=[address(discord.room("shop"))])
    return discord.room("shop")


@pytest.fixture
def question(site):
    """Puts a question to the model, outside any turn."""

    async def put(seed="shop", person="discord:user:1", place="discord:5", text="Well?"):
        project = site.runtime.project
        where = Address.parse(place)
        ctx = TurnContext(site.runtime, project.seeds[seed], where, place_of(where), Actor(id=person, name="someone"))
        return await ask(ctx, "summary", "Be brief.", text)

    return put
