"""A runtime over the fake model, with no platform and no worker."""

import contextlib
import itertools
from unittest.mock import AsyncMock, Mock

from gateway.agent.loop.turn import Turn
from gateway.core.addresses import Address
from gateway.core.people import Actor
from gateway.core.places import place_of
from gateway.core.secrets import Secrets
from gateway.features.memory import recall, recording
from gateway.features.memory.tables import Source
from gateway.features.registry import load
from gateway.runtime.context import TurnContext
from gateway.runtime.factory import open_offline_runtime

_keys = itertools.count()


class Process:
    def __init__(self, runtime):
        self.runtime = runtime

    def ctx(self, address="chat:user:1", user=1, seed="sam", run=None):
        place = Address.parse(address)
        actor = Actor(id=f"{place.account}:user:{place.peer or user}", name="someone")
        return TurnContext(self.runtime, self.runtime.project.seeds[seed], place, place_of(place), actor, run=run)

    async def keep(self, *texts, source=Source.NOTE, untrusted=False, **where):
        ctx = self.ctx(**where)
        turn = Turn(id="t", seed=ctx.seed.id, requester=ctx.requester, address=str(ctx.address), request="")
        for text in texts:
            await recording.keep(ctx, turn, str(next(_keys)), text, source, untrusted)
            await self.runtime.settle()

    async def recall(self, query, count=5, **where):
        """After whatever indexing is due."""
        ctx = self.ctx(**where)
        await (await recording.index_of(ctx)).keep_up()
        await self.runtime.settle()
        hits = await recall.best_matches(ctx, query, count)
        await self.runtime.settle()
        return [hit.row.text for hit in hits]

    def rows(self, table, **where):
        return self.runtime.store.read_now(lambda tx: tx.find(table, **where))


@contextlib.asynccontextmanager
async def process(site, folder="own"):
    """`folder` names where its vectors are kept."""
    account = {"platform": "telegram", "token": "12:abcdefgh"}
    site.config["accounts"] = {"chat": account, "other": account | {"token": "13:abcdefgh"}}
    site.write()
    async with open_offline_runtime(load(site.folder / "gateway.yaml"), Secrets(), site.clock) as runtime:
        runtime.folder = folder and site.folder / folder
        runtime.adapters = {
            name: Mock(is_public=AsyncMock(return_value=True), lets_read=AsyncMock(return_value=True))
            for name in site.config["accounts"]
        }
        yield Process(runtime)
