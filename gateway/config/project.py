"""A project whose files have no faults. It never changes: a reload makes a new one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from gateway.agent.skills.snapshot import Snapshot
from gateway.config.accounts import Account
from gateway.config.cognition import Character
from gateway.config.faults import Fault
from gateway.config.gateway_file import GatewayFile
from gateway.config.modules import Code
from gateway.config.seed_file import EVERYONE, Binding, SeedFile
from gateway.core.addresses import CONSOLE, Address
from gateway.core.errors import ConfigError
from gateway.core.names import IdShape, Names
from gateway.core.people import OPERATOR, Actor, People, is_role
from gateway.core.settings import suggest
from gateway.core.tool.definition import Tool, ToolContext
from gateway.security.guard.decision import Policy
from gateway.security.guard.rules import Rule, RuleSet

OWNER = "owner"
"""The group of a project that has no `reviewers`."""

INBOX = Address(CONSOLE, "inbox")


@dataclass(frozen=True, eq=False)
class Seed:
    """A loaded seed.

    `policy` is without the gateway's and tenants' rules. `tools` is those that the policy lets it use.
    """

    id: str
    settings: SeedFile
    policy: Policy
    tools: Mapping[str, Tool]
    skills: Snapshot

    @classmethod
    def of(cls, id: str, settings: SeedFile, code: Code, groups: Sequence[str]) -> Self:
        listed = [name for name in code.tools if code.is_for(name, settings)]
        policy = Policy(
            listed=frozenset(listed),
            level=settings.security.resolved,
            seed=RuleSet("the seed", settings.rules),
            reviewers=settings.reviewers or next(iter(groups), OWNER),
            capabilities=None if settings.capabilities is None else frozenset(settings.capabilities),
        )
        usable = {name: code.tools[name] for name in listed if not policy.refusal(code.tools[name])}
        usable |= {name: replace(usable[name], bound=bound) for name, bound in settings.bind.items() if name in usable}
        return cls(id, settings, policy, usable, Snapshot.of(code.skills, settings.skills))

    @cached_property
    def character(self) -> Character:
        return self.settings.character

    @property
    def name(self) -> str:
        return self.settings.name or (self.settings.soul and self.settings.soul.front.name) or self.id


@dataclass(frozen=True, eq=False)
class Project:
    """A loaded project.

    A change to `watched` means a reload, and one to `read_once` a restart.

    `digest` is of the YAML and its variables, the souls and the skills. `read_at` compares with a file's `st_mtime_ns`.
    """

    path: Path
    settings: GatewayFile
    accounts: Mapping[str, Account]
    seeds: Mapping[str, Seed]
    code: Code
    names: Names
    variables: Mapping[str, str]
    secrets: Sequence[str] = ()
    watched: Sequence[Path] = ()
    read_once: Sequence[Path] = ()
    read_at: int = 0
    digest: str = ""
    warnings: Sequence[Fault] = ()

    @cached_property
    def people(self) -> People:
        return People(self.settings.people)

    @cached_property
    def bindings(self) -> dict[Address, tuple[Seed, Binding]]:
        """Every seed also answers in a console room of its own name. The console asks `console_seeds` who may enter."""
        console = {"respond": "always", "allow": "everyone"}
        return {
            binding.address: (seed, binding)
            for seed in self.seeds.values()
            for binding in (*seed.settings.channels, Binding.model_validate({"address": _room(seed), **console}))
        }

    @cached_property
    def personal_servers(self) -> list[str]:
        """The MCP servers that each requester uses with their own account."""
        return [name for name, server in self.settings.tools.mcp.items() if server.auth == "person"]

    @cached_property
    def approvers(self) -> frozenset[str]:
        return frozenset(person for group in self.settings.reviewers.values() for person in group.people)

    @cached_property
    def admins(self) -> frozenset[str]:
        """The operator, and whoever may do all that the operator may."""
        return frozenset((OPERATOR.id, *(self.settings.http.admins if self.settings.http else ())))

    @cached_property
    def named(self) -> frozenset[str]:
        """The people and roles whom some setting lets talk, decide or read."""
        seeds = [seed.settings for seed in self.seeds.values()]
        allowed = [person for seed in seeds for binding in seed.channels for person in binding.allow]
        staff = [person for seed in seeds if seed.handoff for person in seed.handoff.staff]
        auditors = self.settings.http.auditors if self.settings.http else ()
        return frozenset((*self.approvers, *self.admins, *auditors, *allowed, *staff)) - {EVERYONE}

    @cached_property
    def roles(self) -> frozenset[str]:
        """The roles that some setting names, and so the only ones worth looking up."""
        requesters = [person for rule in self._rules() for person in rule.requesters]
        return frozenset(filter(is_role, (*self.named, *requesters)))

    def console_seeds(self, actor: Actor) -> frozenset[str]:
        """The seeds that a `web:SEED` binding opens to someone who has signed in."""
        return frozenset(
            seed.id
            for seed in self.seeds.values()
            for binding in seed.settings.channels
            if binding.address.account == CONSOLE
            and (binding.is_public or not binding.allow or self.people.is_among(actor, binding.allow))
        )

    @property
    def longest_limit(self) -> float:
        """The seconds for which a call can count towards some rule's limit."""
        return max((rule.limit.seconds for rule in self._rules() if rule.limit), default=0)

    @cached_property
    def _tenants(self) -> dict[Address, str]:
        tenants = self.settings.tenants.items()
        return {address: name for name, tenant in tenants for address in tenant.channels}

    def _rules(self) -> Iterator[Rule]:
        yield from self.settings.rules
        yield from (rule for tenant in self.settings.tenants.values() for rule in tenant.rules)
        yield from (rule for seed in self.seeds.values() for rule in seed.settings.rules)

    def local_time(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, ZoneInfo(self.settings.timezone))

    def seed(self, id: str) -> Seed:
        """For an id that somebody typed."""
        if id not in self.seeds:
            raise ConfigError(f"There is no seed `{id}`. {suggest(id, self.seeds, 'seeds')}")
        return self.seeds[id]

    def policy(self, seed: Seed, addresses: Sequence[Address] = ()) -> Policy:
        """`addresses` are those that cover a place, the most specific first."""
        policy = replace(seed.policy, gateway=RuleSet("the gateway", self.settings.rules))
        if not (name := self.tenant(addresses)):
            return policy
        tenant = self.settings.tenants[name]
        rules = RuleSet(f"the tenant {name}", tenant.rules)
        return replace(policy, tenant=rules, reviewers=tenant.reviewers or policy.reviewers)

    def tenant(self, addresses: Sequence[Address]) -> str | None:
        return next((self._tenants[address] for address in addresses if address in self._tenants), None)

    def tool_context(
        self, seed: str, requester: Actor, address: str, places: Sequence[Address], call_id: str = ""
    ) -> ToolContext:
        """`places` are the addresses that cover the conversation."""
        person, name = self.people.key(requester.id), self.people.name(requester)
        return ToolContext(seed, person, address, call_id, tenant=self.tenant(places), requester_name=name)

    def with_remote_tools(self, remote: Mapping[str, Tool]) -> Self:
        """These replace the earlier ones, and never a tool of the project's own."""
        taken = {*self.code.own, *self.code.built_ins}
        remote = {name: tool for name, tool in remote.items() if name not in taken}
        code, groups = replace(self.code, remote=remote), list(self.names.groups)
        seeds = {id: Seed.of(id, seed.settings, code, groups) for id, seed in self.seeds.items()}
        return replace(self, code=code, seeds=seeds)


def _room(seed: Seed) -> str:
    return f"{CONSOLE}:{seed.id}"


def console_shape(seed_ids: Sequence[str]) -> IdShape:
    pattern = "|".join((INBOX.chat, "operator", *(id.replace(".", r"\.") for id in seed_ids)))
    return IdShape(
        pattern, f"The console has {INBOX}, a room named after each seed, and web:user:EMAIL.", has_roles=False
    )
