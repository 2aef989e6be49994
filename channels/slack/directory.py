"""People's names and user groups, which events do not carry."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass

from channels.failures import ChannelError
from channels.slack.api import Api, call
from channels.slack.bounded_dict import BoundedDict
from channels.slack.errors import SlackRefusal
from channels.slack.tasks import Tasks
from channels.timeouts import Timeouts

log = logging.getLogger(__name__)

PROFILE_SECONDS = 3600
GROUP_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Profile:
    """A person. On Enterprise Grid, `team` is their first workspace or none, and `grid` has all that they are in."""

    name: str
    team: str | None
    guest: bool = False
    grid: frozenset[str] = frozenset()

    def is_member_of(self, team: str) -> bool:
        return not self.guest and (team == self.team or team in self.grid)


class Directory:
    def __init__(self, api: Api, timeouts: Timeouts, clock: Callable[[], float] = time.monotonic) -> None:
        self._api = api
        self._timeouts = timeouts
        self._clock = clock
        self._tasks = Tasks()
        self._lookups: dict[str, asyncio.Task[None]] = {}
        self._profiles: BoundedDict[str, Profile] = BoundedDict()
        self._fresh_until: BoundedDict[str, float] = BoundedDict()
        self._groups: dict[str, tuple[float, frozenset[str]]] = {}
        self._reading: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def known(self, user: str) -> Profile | None:
        return self._profiles.get(user)

    async def profiles(self, users: Collection[str]) -> dict[str, Profile]:
        """Those that are known within a moment. A slow look-up carries on, and serves the next message."""
        for user in users:
            if user not in self._lookups and self._fresh_until.get(user, 0) <= self._clock():
                self._lookups[user] = self._tasks.start(self._look_up(user))
        if awaited := [self._lookups[user] for user in users if user in self._lookups and not self.known(user)]:
            await asyncio.wait(awaited, timeout=self._timeouts.slack_profile)
        return {user: profile for user in users if (profile := self.known(user))}

    async def _look_up(self, user: str) -> None:
        try:
            found = (await call(self._api.web.users_info(user=user)))["user"]
            name = found.get("profile", {}).get("display_name") or found.get("real_name") or found["name"]
            guest = bool(found.get("is_restricted") or found.get("is_ultra_restricted"))
            staff = found.get("enterprise_user") or {}
            # An app that is installed for a whole organisation has that as its team.
            grid = frozenset(filter(None, (staff.get("enterprise_id"), *staff.get("teams", ()))))
            self._profiles[user] = Profile(name, found.get("team_id"), guest, grid)
            self._fresh_until[user] = self._clock() + PROFILE_SECONDS
        except (ChannelError, KeyError) as error:
            log.warning("Could not look up the name of Slack user %s: %s", user, error)
            self._fresh_until[user] = self._clock() + self._timeouts.slack_profile_retry
        finally:
            del self._lookups[user]

    async def groups(self, user: str, among: Collection[str]) -> frozenset[str]:
        return frozenset([group for group in among if user in await self._members(group)])

    async def _members(self, group: str) -> frozenset[str]:
        """Slack allows 20 such requests a minute, so a crowd shares one."""
        async with self._reading[group]:
            return await self._read_members(group)

    async def _read_members(self, group: str) -> frozenset[str]:
        now = self._clock()
        fresh_until, members = self._groups.get(group, (now, frozenset()))
        if fresh_until <= now:
            try:
                members = frozenset((await call(self._api.web.usergroups_users_list(usergroup=group)))["users"])
            except SlackRefusal as refusal:
                if refusal.code != "no_such_subteam":  # One mistyped group must not lock out the members of the others.
                    raise
                log.warning("Slack user group %s counts as empty: %s", group, refusal)
                members = frozenset()
            self._groups[group] = (now + GROUP_SECONDS, members)
        return members

    async def close(self) -> None:
        await self._tasks.cancel()
