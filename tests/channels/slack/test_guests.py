"""A guest is in the workspace, and is not one of the team."""

import pytest

from channels.conformance.account import Account
from channels.events import Command, Message
from tests.fakes.slack import Slack
from tests.harness.timeouts import unhurried_platform


@pytest.mark.parametrize(("guest", "failures"), [(False, 0), (True, 0), (True, 2)])
async def test_a_guest_is_no_member(untimed, guest, failures):
    async with Slack() as slack:
        ann, ben, room = slack.user("ann"), slack.user("ben"), slack.room("support")
        slack.guests = {ann, ben} if guest else set()
        account = Account(unhurried_platform("slack"), slack.settings)
        try:
            await account.listen()
            slack.fail(failures, only="users.info")
            await room.say(ann, "hello")
            assert (await account.host.next(Message)).author.member is not guest
            await room.command(ben, "seedgate", "help")
            assert (await account.host.next(Command)).author.member is not guest
        finally:
            await account.close()


@pytest.mark.parametrize("first_team", [None, "T0SISTER"])
@pytest.mark.parametrize("joined", [True, False])
async def test_on_enterprise_grid_whoever_has_joined_the_workspace_is_a_member(untimed, first_team, joined):
    async with Slack() as slack:
        ann, room = slack.user("ann"), slack.room("support")
        teams = ["T0SISTER", *[slack.team_id] * joined]
        slack.profiles[ann] = {"team_id": first_team, "enterprise_user": {"enterprise_id": "E1", "teams": teams}}
        account = Account(unhurried_platform("slack"), slack.settings)
        try:
            await account.listen()
            await room.say(ann, "hello")
            assert (await account.host.next(Message)).author.member is joined
            await room.command(ann, "seedgate", "help")
            assert (await account.host.next(Command)).author.member is joined
        finally:
            await account.close()
