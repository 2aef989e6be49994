"""Where a seed may post from a conversation, besides answering in it."""

from gateway.core.addresses import CONSOLE, Address
from gateway.core.places import covering, place_of
from gateway.core.tool.definition import ToolError
from gateway.runtime.context import TurnContext
from gateway.runtime.rooms import address_named, listing


def destinations(ctx: TurnContext) -> list[Address]:
    """Its other channels and its `post_to`, in the same tenant. A wildcard is none, since it takes in strangers."""
    project = ctx.project
    settings = project.seeds.get(ctx.seed.id, ctx.seed).settings
    bound = [binding.address for binding in settings.channels if binding.address.account != CONSOLE]  # many chats
    return [
        address
        for address in dict.fromkeys((*bound, *settings.post_to))
        if not address.is_wildcard
        and address != ctx.address
        and project.tenant(covering(address.account, place_of(address))) == ctx.tenant
    ]


async def listed_destinations(ctx: TurnContext) -> str:
    """For the model. A private room's name is given only if `post_to` has the room."""
    rooms = destinations(ctx)
    return await listing(ctx, rooms, discreet=set(rooms) - set(ctx.seed.settings.post_to)) or "nowhere"


async def destination(ctx: TurnContext, channel: str) -> Address:
    """For an address or a #name. A tool's precheck puts the address in its place, so that rules see one spelling."""
    if found := await address_named(ctx, channel, destinations(ctx)):
        return found
    raise ToolError(f"you cannot post there. You can post to: {await listed_destinations(ctx)}.")
