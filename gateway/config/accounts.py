"""The `accounts` of gateway.yaml, each read by its platform's own settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import SecretStr

from channels import platforms
from channels.platforms import AccountSettings, Platform
from gateway.config.source import Source
from gateway.core.addresses import ACCOUNT_NAME, CONSOLE, KEY
from gateway.core.names import IdShape, Names
from gateway.core.settings import suggest


@dataclass(frozen=True)
class Account:
    name: str
    platform_name: str
    platform: Platform
    settings: AccountSettings

    @property
    def secrets(self) -> list[str]:
        return [value.get_secret_value() for _, value in self.settings if isinstance(value, SecretStr)]


def _platform_name(name: str, written: object) -> str:
    return str((isinstance(written, dict) and written.get("platform")) or name).lower()


def id_shapes(written: Mapping[str, Any]) -> dict[str, IdShape]:
    """For faulty accounts too, so that one fault does not show again wherever the account is named."""
    found = {name: platforms.find(_platform_name(name, keys)) for name, keys in written.items()}
    return {name: IdShape(p.id_pattern, p.id_help, p.has_roles) if p else IdShape() for name, p in found.items()}


def read_accounts(source: Source, written: Mapping[str, Any], names: Names) -> dict[str, Account]:
    accounts: dict[str, Account] = {}
    for name, keys in written.items():
        at, platform_name = ("accounts", name), _platform_name(name, keys)
        if name.lower() in (CONSOLE, KEY) or not re.fullmatch(ACCOUNT_NAME, name):
            source.report(at, f"choose a name of letters, digits, - and _, other than `{CONSOLE}` and `{KEY}`")
        elif isinstance(keys, str) and not platforms.find(platform_name):
            source.report(at, "this is read as an account's name. If it is a key of the account above, indent it")
        elif not (platform := platforms.find(platform_name)):
            written_name = isinstance(keys, dict) and keys.get("platform")
            hint = suggest(platform_name, platforms.names(), "platforms")
            named = f"there is no platform `{written_name}`" if written_name else "add `platform:` to say where it is"
            source.report((*at, "platform"), f"{named}. {hint}")
        elif settings := source.validate(platform.settings, _own_keys(keys, platform), names, at):
            account = Account(name, platform_name, platform, settings)
            if twin := next((other for other in accounts.values() if other.settings == settings), None):
                source.report(at, f"this is the same bot as `{twin.name}`. One account can serve many seeds")
            accounts[name] = account
    return accounts


def _own_keys(keys: object, platform: Platform) -> object:
    if not isinstance(keys, dict):
        return keys or {}
    known = platform.settings.model_fields
    return {key: value for key, value in keys.items() if key != "platform" and (value is not None or key not in known)}
