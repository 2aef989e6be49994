"""A throwaway `oidc-provider`, the certified one from npm, on 127.0.0.1. It is installed in the user's cache."""

import contextlib
import os
import subprocess
from pathlib import Path

VERSION = "8.8.1"  # the last for Node 18, which Debian 12 has
FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "seedgate", f"oidc-provider-{VERSION}")
NOT_INSTALLED = "oidc-provider is not installed. `python -m tests.oidc` installs it, given Node and npm"
CLIENT = {"client_id": "console", "client_secret": "only-for-the-tests"}


def is_installed():
    return (FOLDER / "installed").exists()


def install():
    if not is_installed():
        print(f"Installing oidc-provider {VERSION} into {FOLDER}, for the sign-in tests.")
        FOLDER.mkdir(parents=True, exist_ok=True)
        options = ("--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", FOLDER)
        subprocess.run(["npm", "install", *options, f"oidc-provider@{VERSION}"], check=True)
        (FOLDER / "installed").touch()


@contextlib.contextmanager
def running():
    """Gives the issuer. The script is passed as text, so that its import is looked up in the cache."""
    script = Path(__file__).with_name("provider.mjs").read_text()
    command = ["node", "--input-type=module", "--eval", script, *CLIENT.values()]
    with subprocess.Popen(command, cwd=FOLDER, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield next(line.strip() for line in process.stdout if line.startswith("http://"))
        finally:
            process.terminate()
