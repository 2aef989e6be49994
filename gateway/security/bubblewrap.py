"""The sandbox for a shell command or a server: bubblewrap's arguments. All of this blocks, so call it in a thread."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

_ROOT = Path("/")
_ISOLATION = (
    *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"),
)
_BESIDE_BIN = ("lib", "lib64", "libexec", "pyvenv.cfg")


def lack() -> str | None:
    """Why there can be no sandbox on this machine."""
    if not (program := shutil.which("bwrap")):
        return "bubblewrap is not installed" if sys.platform == "linux" else "bubblewrap needs Linux"
    return _trial(program)


@functools.cache
def _trial(program: str) -> str | None:
    """A container or a security module may forbid the namespaces that it needs."""
    command = [program, *_ISOLATION, "/bin/sh", "-c", ":"]
    trial = subprocess.run(command, capture_output=True, text=True, env={}, check=False)
    return f"bubblewrap cannot run here ({trial.stderr.strip()})" if trial.returncode else None


@dataclass(frozen=True)
class Sandbox:
    """What a program may reach. The machine is read-only, and its home and temporary folders are empty and its own.

    Of nested paths, the innermost decides. A `private` folder looks empty, unless it is itself `writable`.
    What is `hidden` stays so in any case, and a `frozen` folder is never writable.
    `programs` are files that it needs in order to start.
    """

    writable: Collection[Path]
    private: Collection[Path]
    hidden: Collection[Path]
    network: bool
    programs: Collection[Path] = ()
    frozen: Collection[Path] = ()

    def command(self, arguments: Iterable[str], folder: Path, variables: Mapping[str, str]) -> list[str]:
        """`variables` are set only inside, where one such as LD_PRELOAD cannot act on bubblewrap itself."""
        settings = {"TMPDIR": "/tmp", **variables}
        return [
            shutil.which("bwrap") or "bwrap",
            *_ISOLATION,
            *["--share-net"] * self.network,
            *self._mounts(),
            *("--unsetenv", "XDG_CACHE_HOME"),
            *(word for name, value in settings.items() for word in ("--setenv", name, value)),
            *("--chdir", os.path.realpath(folder), "--", *arguments),
        ]

    def _mounts(self) -> Iterator[str]:
        # The machine's services have their sockets here, and a read-only socket can still be used.
        scratch = _existing(["/tmp", "/var/tmp", "/run", os.environ.get("HOME", "/")])
        private, hidden, writable = _existing(self.private), _existing(self.hidden), _existing(self.writable)
        emptied = scratch | private
        needed = {*_installed(self.programs), *(program.parent for program in self.programs), *self.programs}
        # What lies in a writable folder is there already, and could have been made a link to anything.
        needed = {path for path in needed if not _is_inside(path, writable)}
        needed |= {*_node_packages(needed.intersection(self.programs))}
        readable = {
            path
            for path in _existing([*needed, sys.prefix, sys.base_prefix, "/etc/resolv.conf"])
            if _is_inside(path, emptied | writable) and not any(each.is_relative_to(path) for each in emptied)
        }
        mounts = {path: ["--tmpfs"] for path in emptied}
        mounts |= {path: ["--ro-bind", str(path)] for path in readable}
        mounts |= {path: ["--bind", str(path)] for path in writable}
        mounts |= {path: ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull] for path in hidden}
        for path in sorted(_existing(self.frozen)):
            if "--bind" in next((mounts[each] for each in (path, *path.parents) if each in mounts), ()):
                mounts[path] = ["--ro-bind", str(path)]
        # A mount point cannot be renamed, so nothing can be put in the place of what these folders hold.
        for parent in sorted({parent for path in mounts for parent in path.parents} - mounts.keys()):
            if "--bind" in mounts.get(parent.parent, ()):
                mounts[parent] = ["--bind", str(parent)]
        for path in sorted(mounts):
            yield from (*mounts[path], str(path))
        for program in self.programs:  # a link in an emptied folder, such as node_modules/.bin has
            if program.is_symlink() and mounts.get(program.parent.resolve()) == ["--tmpfs"]:
                yield from ("--symlink", str(program.resolve()), str(program))
        for path in sorted(mounts.keys() - scratch):
            if mounts[path] == ["--tmpfs"]:
                yield from ("--remount-ro", str(path))


def _installed(programs: Iterable[Path]) -> Iterator[Path]:
    """Programs are often installed in a home folder, as with nvm, or in the project's own virtual environment."""
    for folder in (*map(Path, os.get_exec_path()), *(program.parent for program in programs)):
        if folder.is_absolute():
            yield folder
            yield from (folder.parent / name for name in _BESIDE_BIN if folder.name == "bin")


def _node_packages(programs: Iterable[Path]) -> Iterator[Path]:
    """npm puts what a program imports beside its package, anywhere in the outermost node_modules."""
    for program in _existing(programs):
        yield from [folder for folder in program.parents if folder.name == "node_modules"][-1:]


def _existing(paths: Iterable[Path | str]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths if os.access(path, os.F_OK)} - {_ROOT}


def _is_inside(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))
