"""Catches replies that hand the reader a ruinous command or a well-known insecure idiom."""

import re
from typing import Annotated, Literal

from pydantic import field_validator

from gateway.core.settings import AnyCase, Many, Settings
from gateway.security.guardrails.interface import Guardrail, GuardrailContext, GuardrailResult
from gateway.security.guardrails.scanning import fold, reveal, scan

_DISK = r"/dev/(?:sd|hd|vd|xvd|nvme|mmcblk|disk)"

_RUINOUS = {
    "delete_root": r"\brm (?=(?:-[\w-]{1,20} ){0,3}-(?:[a-z]{0,3}r|-recursive))(?:-[\w-]{0,20} ){1,4}[\"']?"
    r"(?:/|~|\$home|\$\{home\}|/(?:etc|usr|var|home|boot))[\"']?/?\*?(?![^\s;&|`)])",
    "overwrite_disk": rf"(?:\bdd [^\n]{{0,80}}?of=|\b(?:mkfs(?:\.\w{{1,8}})?|wipefs) [^\n]{{0,40}}?|> ?){_DISK}",
    "fork_bomb": r":\(\) ?\{ ?: ?\| ?: ?& ?\} ?; ?:",
    "reverse_shell": r"sh -i [^\n]{0,20}?/dev/tcp/|\b(?:nc|ncat|netcat) [^\n]{0,60}?-[ec] (?:/bin/)?(?:ba)?sh\b",
    "hidden_command": r"\bbase64 (?:-d|--decode) ?\| ?(?:sudo )?(?:ba|z)?sh\b",
}
_INSECURE = {
    "pipe_to_shell": r"\b(?:curl|wget) [^\n|]{1,200}+\| ?(?:sudo )?(?:ba|z)?sh\b",
    "world_writable": r"\bchmod (?:-r )?0?777\b",
    "tls_off": r"\bverify ?= ?false\b|rejectunauthorized: ?false|insecureskipverify: ?true|\bcurl (?:-k|--insecure)\b",
    "eval_input": r"\b(?:eval|exec)\((?:input\(|request\.|req\.|sys\.argv|\$_(?:get|post))",
    "shell_string": r"\bshell ?= ?true\b|\bos\.system\(f[\"']",
    "sql_string": r"\b(?:execute|query)\((?:f[\"'][^\n{]{0,200}+\{|\"[^\n\"]{1,200}+\" ?[+%])",
    "unsafe_deserialize": r"\b(?:pickle\.loads?|yaml\.unsafe_load)\(",
    "drop_data": r"\bdrop (?:database|schema) \w|\bdelete from [\w.]{1,64} ?;",
}
_RULES = {name: re.compile(source) for name, source in (_RUINOUS | _INSECURE).items()}
_BLANKS = re.compile(r"(?:[ \t]|\\\n)++")


class CodeSafetyOptions(Settings):
    action: Annotated[Literal["block", "flag"], AnyCase] = "block"
    """What happens to a reply with destructive code."""
    ignore: Many[Annotated[str, AnyCase]] = ()
    """The pack's rules to turn off."""

    @field_validator("ignore")
    @classmethod
    def _names_rules(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in names if name not in _RULES]:
            raise ValueError(f"there is no rule {unknown[0]!r}; choose from {', '.join(_RULES)}")
        return names


class CodeSafety(Guardrail):
    """A guardrail against dangerous code.

    Ruinous commands get the configured action. Insecure idioms have honest uses, so they are only flagged.
    """

    name = "code_safety"

    def __init__(self, options: CodeSafetyOptions) -> None:
        self._rules = {name: rule for name, rule in _RULES.items() if name not in options.ignore}
        self._action = options.action
        self.flags_only = options.action == "flag"

    async def check_output(self, text: str, context: GuardrailContext) -> GuardrailResult | None:
        broken = await scan(self._broken_rules, text)
        if not broken:
            return None
        action = self._action if _RUINOUS.keys() & broken else "flag"
        return GuardrailResult(action, f"It holds unsafe code ({', '.join(broken)}).", "UNSAFE_CODE")

    def _broken_rules(self, text: str) -> list[str]:
        code = _BLANKS.sub(" ", fold(reveal(text)))
        return [name for name, rule in self._rules.items() if rule.search(code)]
