"""A runtime over the fake model, with no platform and no worker."""

import contextlib
import itertools
from unittest.mock import AsyncMock, Mock

from gateway.basics.addresses import Address
from gateway.basics.people import Actor
from gateway.basics.secrets import Secrets
from gateway.bystander import open_bystander
from gateway.catalogue import load
from gateway.loop.turn import Turn
from gateway.memory import keeping, recall
from gateway.places import place_of
from gateway.scene import Scene
from gateway.store.tables.memories import Source

_keys = itertools.count()


class Process:
    def __init__(self, runtime):
        self.runtime = runtime

    def scene(self, address="chat:user:1", user=1, seed="sam", run=None):
        place = Address.parse(address)
        actor = Actor(id=f"{place.account}:user:{place.peer or user}", name="someone")
        return Scene(self.runtime, self.runtime.project.seeds[seed], place, place_of(place), actor, run=run)

    async def keep(self, *texts, source=Source.NOTE, untrusted=False, **where):
        scene = self.scene(**where)
        turn = Turn(id="t", seed=scene.seed.id, requester=scene.requester, address=str(scene.address), request="")
        for text in texts:
            await keeping.keep(scene, turn, str(next(_keys)), text, source, untrusted)
            await self.runtime.settle()

    async def recall(self, query, count=5, unasked=True, **where):
        """After whatever indexing is due."""
        scene = self.scene(**where)
        await (await keeping.index_of(scene)).keep_up()
        await self.runtime.settle()
        hits = await recall.recall(scene, query, count, unasked)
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
    async with open_bystander(load(site.folder / "gateway.yaml"), Secrets(), site.clock) as runtime:
        runtime.folder = folder and site.folder / folder
        runtime.adapters = {name: Mock(is_public=AsyncMock(return_value=True)) for name in site.config["accounts"]}
        yield Process(runtime)
