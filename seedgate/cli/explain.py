"""`explain`."""

from typing import Annotated

import typer

from channels.markdown.parse import addresses
from gateway.config.project import Project
from gateway.core.addresses import CONSOLE, Address
from gateway.core.errors import ConfigError
from gateway.core.names import could_be_remote
from gateway.core.people import ANYONE
from gateway.core.places import covering, place_of
from gateway.core.settings import suggest
from gateway.core.tool.binding import with_bound
from gateway.core.tool.signature import BadArguments
from gateway.features.mcp.inspection import last_offers, with_offers
from gateway.hitl.approvals.approvers import group
from gateway.hitl.approvals.verdicts import judge
from gateway.security.guard.rules import Tier
from gateway.security.guard.validation import parse_arguments
from gateway.storage.db.documents import CallRequest
from seedgate.cli.common import AsJson, AsPerson, Config, actor_named, load_project, open_store
from seedgate.cli.output import emit

MEANINGS = {
    Tier.RUN: "Tier 1: it runs.",
    Tier.REVIEW: "Tier 2: it runs, and then goes to {reviewers}.",
    Tier.APPROVE: "Tier 3: it waits for {quorum} of {reviewers}.",
    Tier.DENY: "Denied: it never runs.",
}


def explain(
    seed: str,
    tool: str,
    args_json: Annotated[str, typer.Argument(help="The arguments, such as '{\"amount\": 20}'.")] = "{}",
    person: AsPerson = None,
    place: Annotated[str | None, typer.Option("--in", metavar="ADDRESS", help="Where it is asked.")] = None,
    untrusted: Annotated[bool, typer.Option("--untrusted", help="As if the context held untrusted content.")] = False,
    given: Annotated[bool, typer.Option("--given", help="As if a person or a page had given the address.")] = False,
    message: Annotated[str, typer.Option(metavar="TEXT", help="What the requester typed.")] = "",
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Show what the guard would do with a call, and why. Stored flags, limits and grants count.

    Example: seedgate explain support refund '{"order": 1001, "amount": 20}'
    """
    project = load_project(config, offline=True)
    if project.settings.tools.mcp:
        with open_store(project) as store:
            project = with_offers(project, store.read_now(last_offers, project))
    usable = project.seed(seed).tools
    if not (called := project.code.tools.get(tool)):
        raise _unknown(project, tool)
    requester = actor_named(project, person) if person else ANYONE
    at, called = _address(project, seed, place), usable.get(tool, called)
    context = project.tool_context(seed, requester, address := str(at), covering(at.account, place_of(at)))
    try:
        arguments = (
            called.signature.validate(with_bound(called, parse_arguments(args_json), context)) if tool in usable else {}
        )
    except BadArguments as error:
        raise ConfigError(f"The arguments for `{tool}` are wrong: {error}") from None
    request = CallRequest(requester=requester, address=address, untrusted=untrusted, message=message, own_words=True)
    url = arguments.get(called.fetches or "")
    if isinstance(url, str) and (given or url in addresses(f"{project.seeds[seed].settings.instructions}\n{message}")):
        request = request.model_copy(update={"given_address": url})
    with open_store(project) as store:
        verdict = store.read_now(judge, project, seed, called, arguments, request)
        quorum = max(verdict.quorum, store.read_now(group, project, verdict.reviewers).quorum)
    meaning = MEANINGS[verdict.tier].format(reviewers=f"`{verdict.reviewers}`", quorum=quorum)
    answer = {
        "tier": verdict.tier.written,
        "reasons": verdict.reasons,
        "reviewers": verdict.reviewers,
        "quorum": quorum,
        "task_grant": verdict.task_tools if quorum == 1 else (),
    }
    offer = [f"Its card offers a task grant, for {', '.join(verdict.task_tools)}."] if answer["task_grant"] else []
    emit(answer, as_json, "\n- ".join([meaning, *verdict.reasons, *offer]))


def _address(project: Project, seed: str, place: str | None) -> Address:
    try:
        return project.names.address(place) if place else Address(CONSOLE, seed)
    except ValueError as error:
        raise ConfigError(f"--in: {error}") from None


def _unknown(project: Project, tool: str) -> ConfigError:
    advice = suggest(tool, project.code.tools, "tools")
    for server in project.settings.tools.mcp:
        if could_be_remote(tool, server) and not any(could_be_remote(name, server) for name in project.code.tools):
            advice = f"The tools of `{server}` are known once `seedgate run` has connected to it."
    return ConfigError(f"There is no tool `{tool}`. {advice}")
