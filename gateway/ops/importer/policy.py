"""The security level and the step-up rules. A rule is carried over only if it asks for approval."""

from gateway.ops.importer.draft import Draft
from gateway.ops.importer.identity import NUMBER
from gateway.ops.importer.source import Found, Original

LOOSER = "only rules that ask for approval are imported. To let calls run without it, write `rules` yourself"

_PERMISSIONS = {
    "unrestricted": {"files": "write", "shell": True},
    "autonomous": {"files": "write", "shell": True},
    "supervised": {"files": "read", "shell": False},
    "read-only": {"files": "read", "shell": False},
    "minimal": {"files": "none", "shell": False},
}
_GUARDRAILS = {"piiRedaction": "redaction", "codeSafety": "code_safety", "groundingGuard": "grounding"}


def carry_security(original: Original, draft: Draft) -> None:
    draft.put("security.level", original.take(str, "securityTier", "security.tier"))
    if found := original.take(str, "permissionSet", "security.permissionSet"):
        if permissions := _PERMISSIONS.get(found.value.strip().lower()):
            draft.put("security.permissions", found._replace(value=permissions))
        else:
            draft.omit(found.origin, f"there is no such set. The sets are: {', '.join(_PERMISSIONS)}")
    _carry_screens(original, draft)
    for theirs, ours in _GUARDRAILS.items():
        if (found := original.take(bool, f"security.guardrailPacks.{theirs}")) and found.value:
            draft.append("security.guardrails", found._replace(value=ours))


def _carry_screens(original: Original, draft: Draft) -> None:
    spellings = ("security.preLLMClassifier", "security.preLlmClassifier", "securityProfile.enablePreLLMClassifier")
    classifier = original.take(bool, *spellings)
    threshold = original.take(NUMBER, "securityProfile.riskThreshold", "security.riskThreshold")
    if threshold and (not classifier or classifier.value):
        draft.put("security.classifier.threshold", threshold)
    else:
        draft.put("security.classifier", classifier)
    spellings = ("security.dualLLMAudit", "security.dualLlmAuditor", "securityProfile.enableDualLLMAuditor")
    draft.put("security.auditor", original.take(bool, *spellings))
    signing = original.take(bool, "security.outputSigning", "securityProfile.enableOutputSigning")
    if signing and not signing.value:
        draft.omit(signing.origin, "every answer is signed")


def carry_rules(original: Original, draft: Draft) -> None:
    if mode := original.take(str, "executionMode"):
        if (name := mode.value.strip().lower()) == "human-all":
            draft.append("rules", mode._replace(value={"tool": "*", "tier": 3}))
        elif name != "human-dangerous":
            draft.omit(mode.origin, LOOSER)
    for section, matcher in (("toolTierOverrides", "tool"), ("categoryTierOverrides", "category")):
        for name in original.names_in("stepUpAuth", section):
            found = original.take(int, ("stepUpAuth", section, name))
            if found and found.value == 3:
                draft.append("rules", found._replace(value={matcher: name, "tier": 3}))
            elif found:
                draft.omit(found.origin, LOOSER)


def carry_triggers(original: Original, draft: Draft) -> None:
    triggers = original.take(list, "stepUpAuth.escalationTriggers")
    for index, trigger in enumerate(triggers.value if triggers else ()):
        origin = f"stepUpAuth.escalationTriggers[{index}]"
        match trigger:
            case {"condition": "high_value_threshold", "escalateTo": 3, "parameters": {"thresholdUSD": amount}}:
                draft.put("security.triggers.amount", Found(origin, amount))
            case {"condition": "high_value_threshold", "escalateTo": 3}:
                draft.put("security.triggers.amount", Found(origin, 100))
            case {"condition": "sensitive_data_detected", "escalateTo": 3}:
                draft.put("security.triggers.sensitive_data", Found(origin, True))
            case _:
                draft.omit(origin, "there is no such trigger. Write a rule for the tools that it was meant for")
