"""`/login`, which answers with a link to the console. The answer is not stored, and no room sees it."""

from yarl import URL

from channels.events import Command, Notice
from gateway.config.wording import wording_at
from gateway.core.addresses import CONSOLE, LOOPBACK
from gateway.core.people import Actor
from gateway.features.sign_in import links
from gateway.features.sign_in.admission import is_admitted
from gateway.pipeline.inbound.inbox import first_time
from gateway.pipeline.inbound.routing import route
from gateway.runtime import link_addresses
from gateway.runtime.runtime import Runtime
from gateway.storage.db.transaction import Tx

COMMAND = PURPOSE = "login"
MEMBER = "member"


def answer(tx: Tx, runtime: Runtime, account: str, command: Command, actor: Actor, key: str) -> Notice | None:
    if not first_time(tx, key):
        return None
    project, base = runtime.project, link_addresses.console_url(runtime)
    here, say = route(project, account, command.place), wording_at(project, account, command.place).say
    if account == CONSOLE:
        return Notice(say("login_not_here"))
    member = bool(command.author.member and here and not here.binding.allow)  # as the seed there would judge
    if command.author.bot or not is_admitted(tx, project, actor, member):
        return Notice(say("login_unsure" if actor.unknown_roles else "login_refused"))
    if not base:
        return Notice(say("login_off"))
    link = links.issue(tx, PURPOSE, actor, {MEMBER: "yes"} if member else {})
    lines = [say("login_link", link=link_addresses.address(runtime, PURPOSE, link.id), minutes=links.LIFE // 60)]
    lines += [say("login_local")] * (URL(base).raw_host in LOOPBACK)
    return Notice("\n\n".join(lines), in_public=say("login_private"))
