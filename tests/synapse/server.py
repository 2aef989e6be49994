"""A throwaway Synapse on 127.0.0.1, with federation and key servers off.

Synapse is under the AGPL and has dependencies of its own, so it lives in its own environment, in the user's cache.
"""

import contextlib
import hmac
import itertools
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlencode

VERSION = "1.163.2"
NAME = "localhost"
PASSWORD = "only-for-tests"
ENVIRONMENT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "seedgate", f"synapse-{VERSION}")
PYTHON = ENVIRONMENT / "bin" / "python"
NOT_INSTALLED = "Synapse is not installed, so the Matrix tests did not run. `python -m tests.synapse` installs it"
STARTS_WITHIN = 120

_SECRET = "registers-the-test-users"
_UNLIMITED = {"per_second": 1000, "burst_count": 1000}
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def is_installed():
    return (ENVIRONMENT / "installed").exists() and PYTHON.exists()


def install():
    if not is_installed():
        print(f"Installing Synapse {VERSION} into {ENVIRONMENT}, for the Matrix tests.")
        subprocess.run([sys.executable, "-m", "venv", "--clear", ENVIRONMENT], check=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", f"matrix-synapse=={VERSION}"], check=True)
        (ENVIRONMENT / "installed").touch()


@dataclass
class Login:
    """A signed-in device. Its requests block, which is harmless, since the server is another process."""

    url: str
    id: str = ""
    device: str = ""
    token: str = field(default="", repr=False)

    def call(self, method, *path, body=None, root="_matrix/client/v3", **query):
        url = f"{self.url}/{root}/{'/'.join(quote(part, safe='') for part in path)}?{urlencode(query)}"
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        data = None if body is None else json.dumps(body).encode()
        with _direct.open(urllib.request.Request(url, data, headers, method=method), timeout=60) as response:
            return json.load(response)

    def send(self, room, content, type="m.room.message"):
        return self.call("PUT", "rooms", room, "send", type, uuid.uuid4().hex, body=content)["event_id"]

    def react(self, room, message, key):
        relation = {"rel_type": "m.annotation", "event_id": message, "key": key}
        return self.send(room, {"m.relates_to": relation}, "m.reaction")

    def redact(self, room, event):
        self.call("PUT", "rooms", room, "redact", event, uuid.uuid4().hex, body={})

    def create_room(self, *invited, encrypted=False, **settings):
        encryption = {"type": "m.room.encryption", "state_key": "", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}
        body = {"invite": [each.id for each in invited], "initial_state": [encryption] * encrypted, **settings}
        return self.call("POST", "createRoom", body=body)["room_id"]

    def join(self, room):
        self.call("POST", "rooms", room, "join", body={})

    def rooms(self):
        return self.call("GET", "joined_rooms")["joined_rooms"]

    def events(self, room):
        """The last hundred, oldest first."""
        return self.call("GET", "rooms", room, "messages", dir="b", limit=100)["chunk"][::-1]

    def again(self):
        """Another device of the same user."""
        identifier = {"type": "m.id.user", "user": self.id}
        body = {"type": "m.login.password", "identifier": identifier, "password": PASSWORD}
        return _login(self.url, Login(self.url).call("POST", "login", body=body))


def _login(url, answer):
    return Login(url, answer["user_id"], answer["device_id"], answer["access_token"])


class Synapse:
    """Its limit on messages is Synapse's default, from which users are exempt unless they are made `limited`."""

    def __init__(self, folder):
        self._folder, self._numbers, self._process = folder, itertools.count(1), None
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        listener = {"port": port, "bind_addresses": ["127.0.0.1"], "type": "http", "resources": [{"names": ["client"]}]}
        config = {
            "server_name": NAME,
            "listeners": [listener],
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "report_stats": False,
            "database": {"name": "sqlite3", "args": {"database": "homeserver.db"}},
            "signing_key": f"ed25519 test {'A' * 43}",
            "macaroon_secret_key": _SECRET,
            "registration_shared_secret": _SECRET,
            "log_config": "log.json",
            "bcrypt_rounds": 4,
            "presence": {"enabled": False},
            "rc_login": {"address": _UNLIMITED, "account": _UNLIMITED, "failed_attempts": _UNLIMITED},
            "rc_invites": {"per_room": _UNLIMITED, "per_user": _UNLIMITED, "per_issuer": _UNLIMITED},
            "rc_joins": {"local": _UNLIMITED},
            "rc_room_creation": _UNLIMITED,
        }
        (folder / "homeserver.yaml").write_text(json.dumps(config))
        logs = {"version": 1, "handlers": {"all": {"class": "logging.StreamHandler"}}}
        (folder / "log.json").write_text(json.dumps(logs | {"root": {"level": "ERROR", "handlers": ["all"]}}))

    def start(self):
        log, deadline = self._folder / "output.log", time.monotonic() + STARTS_WITHIN
        with log.open("ab") as output:
            command = [PYTHON, "-m", "synapse.app.homeserver", "-c", "homeserver.yaml"]
            self._process = subprocess.Popen(command, cwd=self._folder, env={}, stdout=output, stderr=output)
        while True:
            with contextlib.suppress(OSError):
                return Login(self.url).call("GET", "versions", root="_matrix/client")
            assert self._process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def register(self, name, *, limited=False):
        """A new user, whose id has a number after `name`."""
        user = self._register(f"{name}{next(self._numbers)}", name.title())
        if not limited:
            self.lift_limit(user)
        return user

    def lift_limit(self, user):
        no_limit = {"messages_per_second": 0, "burst_count": 0}
        self._admin.call("POST", "users", user.id, "override_ratelimit", body=no_limit, root="_synapse/admin/v1")

    def _register(self, name, shown, admin=False):
        nobody, root = Login(self.url), "_synapse/admin/v1"
        nonce = nobody.call("GET", "register", root=root)["nonce"]
        signed = "\0".join([nonce, name, PASSWORD, "admin" if admin else "notadmin"])
        mac = hmac.new(_SECRET.encode(), signed.encode(), "sha1").hexdigest()
        body = {"nonce": nonce, "username": name, "displayname": shown, "password": PASSWORD, "admin": admin}
        return _login(self.url, nobody.call("POST", "register", body=body | {"mac": mac}, root=root))

    @classmethod
    @contextlib.contextmanager
    def running(cls):
        with tempfile.TemporaryDirectory(prefix="seedgate-synapse-") as folder:
            server = cls(Path(folder))
            try:
                server.start()
                server._admin = server._register("admin", "Admin", admin=True)
                yield server
            finally:
                server.kill()
