"""What somebody scheduled in chat lasts no longer than their right to ask for it."""

from channels.events import User
from gateway.basics.addresses import PROGRAM
from gateway.identities import identify
from gateway.intake.routing import is_admitted, route
from gateway.publishing.starting import known_place
from gateway.scene import Scene
from gateway.store.documents import Owner
from gateway.store.transaction import Tx

PATIENCE = 10


async def may_still_ask(scene: Scene, owner: Owner) -> bool:
    """Whether the seed would answer the run's requester where it is to post."""
    runtime, address, requester = scene.runtime, scene.address, scene.requester
    user = User(requester.user, requester.name, member=owner == "member")
    actor = await identify(runtime, address.account, user, PATIENCE)

    def is_welcome(tx: Tx) -> bool:
        here = route(runtime.project, address.account, known_place(tx, scene.seed.id, address))
        return bool(here and here.seed.id == scene.seed.id and is_admitted(tx, runtime.project, here, user, actor))

    return address.account == PROGRAM or await runtime.store.read(is_welcome)
