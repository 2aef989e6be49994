import shutil
import stat
import subprocess
import zipfile
from pathlib import Path

import pytest

from gateway.core.errors import ActionError, ConfigError
from gateway.storage.audit.keys import VARIABLE
from gateway.storage.backups.archive import DATA
from gateway.storage.db.tables import AccountState, Delivery, Grant, OutboundMessage
from tests.fakes import ToolCall
from tests.gateway.storage.db.support import KEY, jot, jotted, only_postgres, only_sqlite, verified_entries
from tests.harness import Hold
from tests.postgres import PASSWORD


@pytest.fixture
def file(tmp_path):
    (tmp_path / "kept").mkdir()
    return tmp_path / "kept" / "monday.backup"


@pytest.fixture
def saved(deployed, file):
    """A site whose data has changed since `file` was taken."""
    deployed.seed("shop")
    jot(deployed, "monday\t\\.\n\\.\n\0")
    deployed.cli("backup", str(file))
    jot(deployed, "tuesday")
    return deployed


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(file, change):
    content = members(file)
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in content.items():
            archive.writestr(name, change(data) if name == DATA else data)


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)


async def test_a_restore_keeps_the_history_and_runs_nothing_again(deployed, file):
    site, hold = deployed, Hold()
    desk = await site.desk("slack", tools=["refund", "slow_write"], stream=False, group={"grants": "1h"})
    await site.start()
    first = await site.ask(desk.room, "ana", text="my cat is Pickle")
    await first.answered()
    waiting = await site.follow(first, "ana", ToolCall("refund", {"order": 17, "amount": 20}))
    card = await desk.card("refund")
    approve = card.button("Approve")
    running = await site.follow(first, "ana", ToolCall("slow_write", {"gate": "g"}), hold)
    await desk.press(await desk.card("slow_write"), "ravi", "Allow for")
    await site.ledger.entered["g"].wait()
    failed = {"status": Delivery.FAILED}
    await site.runtime.store.write(lambda tx: tx.update(OutboundMessage, {"id": 1}, **failed))
    site.cli("backup", str(file))

    hold.release()
    site.ledger.released["g"].set()
    await desk.press(card, "ravi", approve)
    await waiting.answered()
    await running.answered()
    await site.settle()
    await site.stop()
    shown = [(message.id, message.text) for message in desk.room.replies]
    site.clock.advance(1)
    cancelled = site.cli("restore", str(file))["cancelled"]
    assert (cancelled["turns"], cancelled["approvals"], cancelled["grants"]) == (2, 2, 1)

    await site.start()
    await site.settle()
    await site.until(lambda: all("backup was restored" in each.text for each in desk.reviews.replies))
    assert [each.buttons for each in desk.reviews.replies] == [card.buttons] * 2 and not card.buttons
    assert shown == [(message.id, message.text) for message in desk.room.replies]
    assert not site.rows(Grant) and site.cli("outbox", "list") == []
    assert site.rows(AccountState, name="slack")[0].first_heard > site.clock.now() - 1
    await desk.press(card, "ravi", approve)
    seen = (await site.flush(first)).requests[0].transcript  # the fake model refuses a history that is not valid
    assert "Pickle" in seen and seen.count("Outcome unknown") == 2
    assert [row["status"] for row in site.cli("approvals", "list", "--all")] == ["cancelled"] * 2
    assert len(site.calls("refund")) == len(site.calls("slow_write")) == 1
    assert len(site.cli("audit", "list", "--action", "backup.restored")) == 1
    assert verified_entries(site.runtime.store)


async def test_what_a_restore_replaces_can_be_had_back(saved, file):
    replaced = saved.cli("restore", str(file))["replaced"]
    assert jotted(saved) == "monday\t\\.\n\\.\n\0"
    saved.cli("restore", replaced)
    assert jotted(saved) == "tuesday"


async def test_a_backup_is_private_and_overwrites_nothing(saved, file):
    before = file.read_bytes()
    with pytest.raises(ActionError, match="exists"):
        saved.cli("backup", str(file))
    with pytest.raises(ActionError, match="cannot be written"):
        saved.cli("backup", str(file.parent / "no folder" / "file"))
    assert file.read_bytes() == before and list(file.parent.iterdir()) == [file]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not any(KEY.encode() in data for data in members(file).values())


async def test_a_project_that_never_ran_has_nothing_to_back_up(deployed, file):
    deployed.seed("shop")
    deployed.write()
    with pytest.raises(ActionError, match="never run"):
        deployed.cli("backup", str(file))
    assert not list(file.parent.iterdir())


async def test_a_restore_is_refused_while_a_gateway_runs(saved, file):
    await saved.start()
    with pytest.raises(ActionError, match="Stop it before a restore"):
        saved.cli("restore", str(file))
    assert jotted(saved) == "tuesday"


async def test_a_bad_file_is_refused_and_nothing_is_lost(saved, file):
    sound = file.read_bytes()
    for spoil in (
        lambda file: file.write_text("SELECT 1;"),
        lambda file: zipfile.ZipFile(file, "w").close(),
        lambda file: file.write_bytes(sound[:-100]),
        lambda file: rewrite(file, lambda data: data[: len(data) // 2]),
        lambda file: rewrite(file, lambda data: b""),
        flip_a_bit,
        Path.unlink,
    ):
        file.write_bytes(sound)
        spoil(file)
        with pytest.raises(ActionError):
            saved.cli("restore", str(file))
        assert jotted(saved) == "tuesday"


async def test_a_restore_with_another_key_changes_nothing(saved, file, monkeypatch):
    monkeypatch.setenv(VARIABLE, "another key")
    with pytest.raises(ConfigError, match="another key"):
        saved.cli("restore", str(file))
    monkeypatch.setenv(VARIABLE, KEY)
    assert jotted(saved) == "tuesday"


@only_sqlite
async def test_a_generated_key_comes_back_with_its_data(deployed, file, monkeypatch):
    monkeypatch.delenv(VARIABLE)
    deployed.seed("shop")
    jot(deployed, "monday")
    deployed.cli("backup", str(file))
    shutil.rmtree(folder := deployed.folder / ".seedgate")
    assert deployed.cli("restore", str(file))["replaced"] is None
    assert jotted(deployed) == "monday"
    assert stat.S_IMODE((folder / "signing.key").stat().st_mode) == 0o600

    shutil.rmtree(folder)
    jot(deployed, "under a new key")
    replaced = deployed.cli("restore", str(file))["replaced"]
    assert jotted(deployed) == "monday"
    deployed.cli("restore", replaced)
    assert jotted(deployed) == "under a new key"


@only_sqlite
async def test_damaged_data_is_not_backed_up_and_a_restore_sets_it_aside(saved, file):
    (saved.folder / ".seedgate" / "seedgate.db").write_bytes(junk := b"junk" * 2000)
    with pytest.raises(ActionError, match="damaged"):
        saved.cli("backup", str(file.with_name("wednesday")))
    replaced = Path(saved.cli("restore", str(file))["replaced"])
    assert replaced.read_bytes() == junk and jotted(saved).startswith("monday")  # noqa: ASYNC240


@only_postgres
async def test_a_backup_goes_into_an_empty_database_of_its_own_kind(saved, file, postgres_server):
    with postgres_server.empty_schema() as saved.config["database"]:
        saved.write()
        assert saved.cli("restore", str(file))["replaced"] is None
        assert jotted(saved).startswith("monday")

    del saved.config["database"]
    saved.write()
    with pytest.raises(ActionError, match="backup of Postgres, and this project uses SQLite"):
        saved.cli("restore", str(file))


@only_postgres
async def test_the_password_is_on_no_command_line_and_a_missing_program_is_named(saved, file, monkeypatch):
    commands, run = [], subprocess.run
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", lambda command, **how: commands.append(command) or run(command, **how))
        saved.cli("restore", str(file))
    assert [command[0] for command in commands] == ["pg_dump", "pg_restore"] and PASSWORD not in str(commands)

    monkeypatch.setenv("PATH", "")
    with pytest.raises(ActionError, match="`pg_dump` is not on the PATH"):
        saved.cli("backup", str(file.with_name("wednesday")))
    assert list(file.parent.iterdir()) == [file]
