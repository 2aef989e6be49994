"""Times `seedgate test` on a hundred scenarios, and `seedgate rules replay` on 100,000 calls."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gateway.core.clock import Clock, iso
from gateway.features.registry import load
from gateway.storage import project_data
from gateway.storage.db.tables import AuditEntry, AuditText
from gateway.storage.db.transaction import Tx, table_of
from seedgate.starter import write_starter

SCENARIOS, CALLS, PEOPLE = 100, 100_000, 50
NEW_RULE = "  - {tool: refund, when: {amount: {lt: 15}}, tier: 1, limit: 3000/24h}"


def entries_of(number: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every call waited for approval, which is the most that a replay has to read."""
    call, approval = {"call": f"t{number}-0"}, {"approval": f"a{number}"}
    facts = {"places": [f"web:support/{number}", "web:support", "web:*"], "typed": ["order"]}
    yield "verdict", call | {"tool": "refund", "tier": 3, "facts": facts}
    yield "approval.opened", approval | {"kind": "call"}
    yield "approval.approved", approval
    yield "call.started", call


def fill(tx: Tx) -> None:
    """A replay checks no signature, so these have none."""
    unsigned = {"seed": "support", "previous": "0" * 64, "hash": "0" * 64, "signature": "0" * 128}
    entries: list[dict[str, Any]] = []
    texts = []
    for number in range(CALLS):
        at, actor = iso(tx.now - 10 * (CALLS - number)), f"web:user:{number % PEOPLE}"
        arguments = json.dumps({"order": number, "amount": number % 100})
        texts.append({"seq": len(entries) + 1, "person": actor, "salt": "", "text": arguments})
        for action, details in entries_of(number):
            entries.append(unsigned | {"seq": len(entries) + 1, "at": at, "actor": actor})
            entries[-1] |= {"action": action, "details": details}
    tx.connection.execute(table_of(AuditEntry).insert(), entries)
    tx.connection.execute(table_of(AuditText).insert(), texts)


def timed(folder: Path, *command: str) -> None:
    before = os.times()
    subprocess.run([sys.executable, "-m", "seedgate", *command], cwd=folder, check=True, capture_output=True)
    _, _, user, system, elapsed = (after - earlier for after, earlier in zip(os.times(), before, strict=True))
    print(f"seedgate {' '.join(command)}: {elapsed:.1f} s, and {user + system:.1f} s of CPU")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_starter(folder := Path(scratch))
        (folder / "many").mkdir()
        for number in range(SCENARIOS):
            (folder / f"many/{number}.yaml").write_bytes((folder / "tests/refund-waits.yaml").read_bytes())
        timed(folder, "test", "many")

        with project_data.opened(load(folder / "gateway.yaml"), Clock(), writes=True) as data:
            data.store.write_now(fill)
        seed = folder / "seeds/support.yaml"
        seed.write_text(seed.read_text().replace("\nrules:", f"\nrules:\n{NEW_RULE}"))
        timed(folder, "rules", "replay")


if __name__ == "__main__":
    main()
