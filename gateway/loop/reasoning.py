"""Some models write their reasoning into the text. It stays in the history, and out of the chat."""

import re

_NAME = r"(?:think|thinking|thought|reasoning)"
_TAG_OR_CODE = re.compile(rf"<(/?){_NAME}>|```|`[^`\n]*`", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    kept: list[str] = []
    start, reasoning, fenced = 0, False, False
    for match in _TAG_OR_CODE.finditer(text):
        closes = match[1] == "/"
        if match[1] is None or fenced:  # a tag in code is the subject of the answer
            fenced ^= match[0] == "```" and not reasoning
        elif closes:
            # With no opening tag, the chat template wrote it, and all so far was reasoning.
            kept, start, reasoning = kept if reasoning else [], match.end(), False
        elif not reasoning:
            kept.append(text[start : match.start()])
            reasoning = True
    return "".join(kept if reasoning else [*kept, text[start:]]).strip()
