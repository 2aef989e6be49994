"""How many clicks a task of 16 calls costs on the reference git and filesystem MCP servers.

    python -m benchmarks.clicks [--git COMMAND] [--files COMMAND]

The servers and the repository are real. The chat and the model are the test suite's fakes.
"""

import argparse
import asyncio
import shlex
import subprocess
import tempfile
from pathlib import Path

from benchmarks.injection.stage import Talk
from tests.fakes import ToolCall
from tests.harness import Site

PAGES = [f"page{number}.md" for number in range(6)]
SET_UPS = {  # whether the servers are closed and tasks can be allowed, and the rules
    "`read_only` alone": (False, []),
    "with `open_world: false` and `grants: task`": (True, []),
    "and a Tier 3 rule on the commit": (True, [{"tool": "git_git_commit", "tier": 3}]),
}


def git(repository: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=repository, check=True, capture_output=True, text=True).stdout


def make_repository(path: Path) -> Path:
    path.mkdir()
    for page in PAGES:
        (path / page).write_text("Acme Classic\n")
    git(path, "init")
    git(path, "config", "user.name", "Benchmark")
    git(path, "config", "user.email", "benchmark@example.org")
    git(path, "add", ".")
    git(path, "commit", "-m", "Add the pages")
    return path


def sixteen_calls(repository: Path) -> list[ToolCall]:
    """Eight reads, seven writes and a commit."""
    repo = {"repo_path": str(repository)}
    calls = [ToolCall("git_git_status", repo), ToolCall("files_list_directory", {"path": str(repository)})]
    for page in ({"path": str(repository / page)} for page in PAGES):
        calls += [
            ToolCall("files_read_text_file", page),
            ToolCall("files_write_file", page | {"content": "Acme\n"}),
        ]
    commit = ToolCall("git_git_commit", repo | {"message": "Rename the product"})
    return [*calls, ToolCall("git_git_add", {**repo, "files": PAGES}), commit]


async def play(folder: Path, commands: argparse.Namespace, recommended: bool, rules: object) -> int:
    repository, closed = make_repository(folder / "repository"), {"open_world": False} if recommended else {}
    async with Site(folder) as site:
        site.config["tools"]["mcp"] = {
            "git": {"command": [*commands.git, "--repository", str(repository)], "read_only": "git_status", **closed},
            "files": {"command": [*commands.files, str(repository)], "read_only": ["read_*", "list_*"], **closed},
        }
        group = {"grants": "task" if recommended else "1h"}
        desk = await site.desk(group=group, tools=["git_*", "files_*"], rules=rules, discovery=False)
        await site.start()
        while not {"git_git_commit", "files_write_file"} <= site.runtime.project.code.remote.keys():  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        talk = Talk(site, desk, desk.room)
        await talk.ask(*sixteen_calls(repository))
        clicks = await talk.approve_all()
        await site.stop()
    if git(repository, "show", "--name-only", "--format=%s").split() != ["Rename", "the", "product", *PAGES]:
        raise SystemExit("The task did not end in its commit.")
    return clicks


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", type=shlex.split, default="uvx mcp-server-git")
    parser.add_argument("--files", type=shlex.split, default="npx -y @modelcontextprotocol/server-filesystem")
    commands = parser.parse_args()
    for name, (recommended, rules) in SET_UPS.items():
        with tempfile.TemporaryDirectory() as folder:
            clicks = await asyncio.wait_for(play(Path(folder), commands, recommended, rules), 300)
        print(f"{clicks:>3} {name}")


if __name__ == "__main__":
    asyncio.run(main())
