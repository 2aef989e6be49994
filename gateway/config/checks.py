"""Faults that show only between settings: each of them is valid alone."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from gateway.config.builtin_tools import builtin_tool_faults
from gateway.config.faults import Fault, Findings, Location
from gateway.config.gateway_file import REQUESTER, Group
from gateway.config.mcp import is_secure, left_to_servers, servers_named
from gateway.config.project import Project, Seed
from gateway.config.rule_checks import idle_rule_settings, rule_faults, unknown_runs
from gateway.config.seed_checks import seed_faults, seed_warnings, unpriced_models
from gateway.config.skills import folder_warnings
from gateway.config.source import Source
from gateway.config.wording import wording_faults
from gateway.core.addresses import ANY_DM, CONSOLE, LOOPBACK, Address
from gateway.core.names import locate
from gateway.core.people import is_role
from gateway.core.settings import nearest, suggest
from gateway.core.tool.definition import Tool
from gateway.security.guard.decision import SENSITIVE_CAPABILITIES
from gateway.security.guard.rules import Rule


class Checker:
    """The checks across settings.

    Faulty entries are missing from the project, and a check that relies on one is skipped.
    """

    def __init__(self, project: Project, source: Source, seed_sources: Mapping[str, Source]) -> None:
        self._project, self._source, self._seed_sources = project, source, seed_sources
        self._settings, unread = project.settings, project.names.unread
        self._voters_known = "people" not in source.faulty_keys and {"reviewers", "people"}.isdisjoint(unread)
        self._warnings: list[Fault] = []

    def check(self) -> list[Fault]:
        """Reports faults to their files, and returns the warnings: settings that a stricter one overrides."""
        self._people()
        self._webhooks()
        self._sign_ins()
        self._keys()
        self._login()
        self._addresses()
        _report(self._source, builtin_tool_faults(self._settings.tools, self._settings.data_dir))
        _report(self._source, wording_faults(self._settings.wording))
        for name, group in self._settings.reviewers.items():
            self._group(name, group)
        seeds = self._project.seeds.values()
        self._shared_rules((), self._settings.rules, set().union(*map(self._groups, seeds)))
        self._capabilities()
        _report(self._source, unpriced_models(self._project, ("budget",), self._settings.budget, seeds))
        if self._settings.chroma and not self._settings.embeddings:
            self._warn(self._source, ("chroma",), "no vector is stored while `embeddings` is off")
        folders = [locate(self._project.names.folder, name) for name in self._settings.skills]
        for index, problem in folder_warnings(folders, self._project.code.skills):
            self._warn(self._source, ("skills", index), problem)
        for name, tenant in self._settings.tenants.items():
            if not (tenant.rules or tenant.reviewers or tenant.budget):
                problem = "this changes nothing. Give it `rules` or `reviewers`, or a `budget`"
                self._warn(self._source, ("tenants", name), problem)
            present = (seed for seed in seeds if tenant.overlaps(seed.settings.places))
            _report(self._source, unpriced_models(self._project, ("tenants", name, "budget"), tenant.budget, present))
            groups = [tenant.reviewers] if tenant.reviewers else {seed.policy.reviewers for seed in seeds}
            self._shared_rules(("tenants", name), tenant.rules, groups)
        for seed in seeds:
            self._seed(seed, self._seed_sources[seed.id])
        return self._warnings

    def _warn(self, source: Source, at: Location, problem: str) -> None:
        self._warnings.append(source.at(at, problem))

    def _capabilities(self) -> None:
        for tool in self._project.code.own.values():
            for name in sorted(tool.capabilities - SENSITIVE_CAPABILITIES):
                if near := nearest(name, SENSITIVE_CAPABILITIES, likeness=0.75):
                    problem = f"`{tool.name}` has the capability `{name}`. Only `{near}` would mean Tier 3"
                    self._warn(self._source, ("tools", "modules"), problem)

    def _people(self) -> None:
        names: dict[str, str] = {}
        for name, ids in self._settings.people.items():
            if ":" in name or name.lower() in ("everyone", REQUESTER) or not ids:
                problem = "write `name: account:user:ID`, with a name other than everyone and requester"
                self._source.report(("people", name), problem)
            for index, id in enumerate(ids):
                if names.setdefault(id, name) != name:
                    self._source.report(("people", name, index), f"`{id}` is already {names[id]}. Keep one of the two")

    def _webhooks(self) -> None:
        if "http" in self._source.faulty_keys or (self._settings.http and self._settings.http.public_url):
            return
        for name, account in self._project.accounts.items():
            if account.settings.needs_http:
                self._source.report(("accounts", name), "webhooks need an address to arrive at. Set `http.public_url`")

    def _sign_ins(self) -> None:
        http = self._settings.http
        for server in () if "http" in self._source.faulty_keys else self._project.personal_servers:
            at = ("tools", "mcp", server, "auth")
            if not http:
                self._source.report(at, "people sign in through the HTTP port, which `http: off` closes")
            elif http.public_url and not is_secure(http.public_url):
                self._source.report(at, "OAuth returns only to an https:// address, which `http.public_url` is not")
            elif not http.public_url:
                self._warn(self._source, at, "its sign-in links work only on this machine. Set `http.public_url`")

    def _keys(self) -> None:
        """A key that is also another secret would open more than its seeds."""
        if not (http := self._settings.http):
            return
        seeds = self._project.seeds.values()
        taken = {hook.secret: f"the secret of the webhook `{hook.name}`" for s in seeds for hook in s.settings.webhooks}
        taken |= {http.token: "the console's token"} if http.token else {}
        for name, key in http.keys.items():
            if other := taken.get(key.key):
                self._source.report(("http", "keys", name, "key"), f"this is also {other}. Give it a value of its own")
            taken.setdefault(key.key, f"the key `{name}`")
            if not (key.seeds or key.metrics):
                self._source.report(
                    ("http", "keys", name), "this key opens nothing. Give it `seeds`, or `metrics: true`"
                )
            for index, id in enumerate(key.seeds):
                if id not in self._seed_sources:
                    problem = f"there is no seed `{id}`. {suggest(id, self._seed_sources, 'seeds')}"
                    self._source.report(("http", "keys", name, "seeds", index), problem)

    def _login(self) -> None:
        http = self._settings.http
        if http and http.login and not (http.public_url or http.host.lower() in LOOPBACK):
            problem = "the provider needs an address to send people back to. Set `http.public_url`"
            self._source.report(("http", "login"), problem)

    def _addresses(self) -> None:
        seeds: dict[Address, str] = {}
        for seed in self._project.seeds.values():
            source = self._seed_sources[seed.id]
            for index, binding in enumerate(seed.settings.channels):
                if binding.address.account == CONSOLE and binding.address != Address(CONSOLE, seed.id):
                    source.report(("channels", index), f"this seed's place in the console is `{CONSOLE}:{seed.id}`")
                elif other := seeds.get(binding.address):
                    problem = f"`{binding.address}` is already bound to the seed `{other}`. Keep one of the two"
                    source.report(("channels", index), problem)
                elif binding.respond == "mention" and (binding.address.peer or binding.address.chat == ANY_DM):
                    self._warn(source, ("channels", index, "respond"), "a direct message is always answered")
                seeds.setdefault(binding.address, seed.id)
        tenants: dict[Address, str] = {}
        for name, tenant in self._settings.tenants.items():
            for index, address in enumerate(tenant.channels):
                if tenants.setdefault(address, name) != name:
                    problem = f"`{address}` already belongs to the tenant `{tenants[address]}`. Keep one of the two"
                    self._source.report(("tenants", name, "channels", index), problem)

    def _group(self, name: str, group: Group) -> None:
        at = ("reviewers", name)
        if problem := self._quorum_fault(name, group.quorum):
            self._source.report((*at, "quorum"), problem)
        if group.escalate and group.escalate.to == name:
            self._source.report((*at, "escalate", "to"), "a group cannot escalate to itself. Name another")
        if group.escalate and group.escalate.after >= group.timeout:
            self._source.report((*at, "escalate", "after"), "the request expires first. Make it less than `timeout`")
        if group.asks_requester and group.self_approval is False:
            self._source.report((*at, "self_approval"), "then `requester` could never approve. Remove one of the two")
        if group.grants and group.quorum > 1:
            self._warn(self._source, (*at, "grants"), "grants are offered only where the quorum is 1")

    def _quorum_fault(self, name: str, quorum: int) -> str | None:
        if quorum == 1 or not self._voters_known:
            return None
        groups = self._settings.reviewers
        if not (group := groups.get(name)):
            return None if self._project.names.groups else f"a quorum of {quorum} needs a group under `reviewers`"
        if group.asks_requester:
            return f"a quorum of {quorum} cannot go with `requester`, who confirms alone. Use another group for it"
        people = self._project.people
        voters = {people.key(person) for person in group.approvers}
        if len(voters) < quorum and not any(map(is_role, voters)):
            return f"a quorum of {quorum} cannot be met: `{name}` has only {len(voters)}. Add approvers, or lower it"
        if group.escalate and group.escalate.to in groups:
            voters |= {people.key(person) for person in groups[group.escalate.to].people}
        ids = [id for voter in voters for id in self._settings.people.get(voter, [voter])]
        unnamed = sorted(voters - self._settings.people.keys())
        if unnamed and len({id.partition(":")[0] for id in ids}) > 1:
            return (
                f"the approvers of `{name}` span accounts, so one person could vote twice for this quorum. "
                f"Name them under `people`, in place of {', '.join(unnamed)}"
            )
        return None

    def _shared_rules(self, at: Location, rules: Sequence[Rule], groups: Collection[str]) -> None:
        """They may cover any tool. Looking at a built-in one imports it, so those that no rule names are left out."""
        tools = self._project.code.tools
        patterns = {pattern for rule in rules for pattern in (("*",) if rule.category else rule.patterns)}
        named = [tools[name] for name in tools if any(fnmatchcase(name, pattern) for pattern in patterns)]
        self._rules(self._source, at, rules, named, groups)

    def _rules(
        self,
        source: Source,
        at: Location,
        rules: Sequence[Rule],
        tools: Sequence[Tool],
        groups: Collection[str],
        listed: Sequence[str] = ("*",),
    ) -> None:
        servers = servers_named(listed, self._project.names.servers)
        if self._project.code.complete:
            for location, problem in rule_faults(rules, tools):
                if not left_to_servers(rules, location, tools, servers):
                    source.report((*at, "rules", *location), problem)
            for location, problem in idle_rule_settings(rules, tools):
                self._warn(source, (*at, "rules", *location), problem)
        for location, problem in unknown_runs(self._project, rules):
            source.report((*at, "rules", *location), problem)
        for index, rule in enumerate(rules):
            for name in [rule.reviewers] if rule.reviewers else sorted(groups):
                if fault := self._quorum_fault(name, rule.quorum or 1):
                    source.report((*at, "rules", index, "quorum"), fault)
                elif rule.quorum and (group := self._settings.reviewers.get(name)) and rule.quorum < group.quorum:
                    self._warn(source, (*at, "rules", index, "quorum"), f"`{name}` needs {group.quorum} votes anyway")

    def _groups(self, seed: Seed) -> set[str]:
        """Its own, and that of each tenant in whose channels it may answer or post."""
        tenants = (tenant for tenant in self._settings.tenants.values() if tenant.overlaps(seed.settings.places))
        return {seed.policy.reviewers} | {tenant.reviewers for tenant in tenants if tenant.reviewers}

    def _seed(self, seed: Seed, source: Source) -> None:
        _report(source, seed_faults(self._project, seed, source))
        for location, problem in seed_warnings(self._project, seed, source):
            self._warn(source, location, problem)
        tools_known = not source.faulty_keys & {"security", "capabilities", "tools"}
        tools = list((seed.tools if tools_known else self._project.code.tools).values())
        deciders = () if "reviewers" in source.faulty_keys else self._groups(seed)
        self._rules(source, (), seed.settings.rules, tools, deciders, seed.settings.tools if tools_known else ("*",))
        for index, binding in enumerate(seed.settings.channels):
            for name in self._self_approving(seed, binding.address) if binding.is_public else ():
                problem = f"anyone may talk here, and `{name}` has `requester`, so strangers approve their own calls"
                self._warn(source, ("channels", index, "allow"), problem)

    def _self_approving(self, seed: Seed, address: Address) -> list[str]:
        """The groups with `requester` that a call there can go to."""
        groups = self._settings.reviewers
        tenants = [tenant for tenant in self._settings.tenants.values() if tenant.overlaps([address])]
        rules = (*seed.settings.rules, *self._settings.rules, *(rule for tenant in tenants for rule in tenant.rules))
        asked = {self._project.policy(seed, [address]).reviewers, *(tenant.reviewers for tenant in tenants)}
        asked |= {rule.reviewers for rule in rules}
        asked |= {group.escalate.to for name, group in groups.items() if name in asked and group.escalate}
        return [name for name, group in groups.items() if name in asked and group.asks_requester]


def _report(source: Source, faults: Findings) -> None:
    for location, problem in faults:
        source.report(location, problem)
