"""Tells operators of a failure: in the log, and in `alerts` or else the reviewers' channels."""

import logging

from channels.content import Reply
from channels.markdown.literal import escape
from gateway.config.project import INBOX, Project
from gateway.config.wording import wording_at
from gateway.core.addresses import Address
from gateway.core.places import place_of
from gateway.core.tool.execution import shorten
from gateway.hitl.approvals.approvers import group
from gateway.runtime.outbox.files import notice
from gateway.runtime.outbox.messages import post
from gateway.storage.db.tables import OutboundMessage
from gateway.storage.db.transaction import Tx

log = logging.getLogger(__name__)

TOPIC = "alert"


def alert(tx: Tx, project: Project, text: str, seed: str | None = None, avoid: tuple[str, str] | None = None) -> None:
    """`avoid` is an account and chat that are known not to work."""
    log.error("%s", text)
    content = Reply(markdown=f"⚠️ {escape(shorten(text, 1500))}", links=frozenset())
    for address in dict.fromkeys((*_channels(tx, project, seed), INBOX)):
        if address[:2] != avoid:
            post(tx, address.account, place_of(address), content, topic=TOPIC, seed=seed)


def report_lost_post(tx: Tx, project: Project, lost: OutboundMessage, cause: str) -> None:
    text = f"A {lost.content.kind} for {lost.account}:{lost.chat} could not be delivered: {cause}"
    if lost.content.kind == "file":
        wording = wording_at(project, lost.account, lost.place, lost.seed)
        apology = notice(wording.say("file_not_posted", name=lost.content.name, reason=cause.rstrip(".")))
        post(tx, lost.account, lost.place, apology, seed=lost.seed, person=lost.person)
    if lost.topic == TOPIC:  # an alert about an alert would never end
        log.error("%s", text)
    else:
        advice = f"`seedgate outbox retry {lost.id}` sends it again."
        alert(tx, project, f"{text.rstrip('.')}. {advice}", lost.seed, avoid=(lost.account, lost.chat))


def _channels(tx: Tx, project: Project, seed: str | None) -> list[Address]:
    if project.settings.alerts:
        return list(project.settings.alerts)
    seeds = [project.seeds[seed]] if seed and seed in project.seeds else project.seeds.values()
    names = dict.fromkeys(each.policy.reviewers for each in seeds)
    return [address for name in names for address in group(tx, project, name).addresses]
