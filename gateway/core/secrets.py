"""Keeps the gateway's own secrets out of text. It is applied wherever text comes in, so that none is ever stored."""

import copy
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any
from urllib.parse import quote, unquote

MASK = "[secret]"
SHORTEST = 8  # masking a key such as "none" would mangle ordinary text
LINK_PROOF = "-sgl-"
"""What comes before the secret part of a one-time link. People paste such links, and reply to them."""

_LINK = re.compile(rf"{LINK_PROOF}[0-9a-f]{{32}}")
_SECRET_NAME = re.compile(r"(?i)(?:(?:^|_)(?:key|token|credentials?)|apikey|secret|passw(?:or)?d)(?:$|_)")
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_URL_PARAMETER = re.compile(r"[?&]([\w-]+)=([^&#\s]+)")


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._forms: list[str] = []
        self._lasting: set[str] = set()
        self._renewed: dict[str, tuple[set[str], set[str]]] = {}  # the present forms, and the previous
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        """Secrets are only ever added: a key that a reload replaced may still be valid."""
        self._lasting |= _forms_of(values)
        self._gather()

    def renew(self, name: str, values: Iterable[str]) -> None:
        """For tokens that are replaced every hour, and would pile up. The last ones before these stay masked."""
        present, _ = self._renewed.get(name, (set(), set()))
        if (forms := _forms_of(values)) != present:
            self._renewed[name] = forms, present
            self._gather()

    def _gather(self) -> None:
        forms = self._lasting.union(*(each for pair in self._renewed.values() for each in pair))
        self._forms = sorted(forms, key=len, reverse=True)

    def mask(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, MASK)
        return storable(_LINK.sub(MASK, text))

    def mask_bytes(self, data: bytes) -> bytes:
        for form in self._forms:
            data = data.replace(form.encode(errors="replace"), MASK.encode())
        return data

    def mask_all(self, data: Any) -> Any:
        """The same JSON value, with every text in it masked."""
        if isinstance(data, str):
            return self.mask(data)
        if isinstance(data, dict):
            return {self.mask(key): self.mask_all(value) for key, value in data.items()}
        return [self.mask_all(value) for value in data] if isinstance(data, list) else data


def _forms_of(values: Iterable[str]) -> set[str]:
    forms = set()
    for value in values:
        # A token of the form id:secret is as good as leaked without its id.
        in_json, in_url = json.dumps(value, ensure_ascii=False)[1:-1], quote(storable(value), safe="")
        forms |= {value, value.strip(), in_json, in_url, value.rpartition(":")[2]}
    return {form for form in forms if len(form) >= SHORTEST}


def storable(text: str) -> str:
    """Without what UTF-8 or a database cannot hold: lone surrogates and NUL. A pair that a stream split is joined."""
    if not text.isascii():
        paired = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
        text = paired.encode(errors="replace").decode()
    return text.replace("\0", "\ufffd")


def all_storable(value: Any) -> Any:
    """The same value, with every text in its dataclasses and plain collections made storable."""
    if type(value) is str:
        return storable(value)
    if is_dataclass(value) and not isinstance(value, type):
        twin = value
        for field in fields(value):
            if (held := getattr(value, field.name)) is not None and (mended := all_storable(held)) is not held:
                twin = copy.copy(twin)  # `replace` would run its `__post_init__` again
                object.__setattr__(twin, field.name, mended)
        return twin
    if isinstance(value, dict):
        return {all_storable(key): all_storable(item) for key, item in value.items()}
    return type(value)(map(all_storable, value)) if type(value) in (list, tuple, set, frozenset) else value


def passwords_in(text: str) -> list[str]:
    """Those of the addresses in a text, and the values of their parameters that are named like secrets."""
    passwords = _URL_PASSWORD.findall(text)
    passwords += [value for name, value in _URL_PARAMETER.findall(text) if _SECRET_NAME.search(name.replace("-", "_"))]
    return [form for password in passwords for form in (password, unquote(password))]


def is_named_like_a_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def secrets_in(environment: Mapping[str, str]) -> list[str]:
    """The values of variables that are named like secrets, and passwords inside addresses."""
    named = [value for name, value in environment.items() if is_named_like_a_secret(name)]
    return named + [password for value in environment.values() for password in passwords_in(value)]
