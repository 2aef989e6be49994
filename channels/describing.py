"""Words for the parts of a message that are not text, the same on every platform."""

from collections.abc import Iterable


def lines(*parts: str | None) -> str:
    return "\n".join(filter(None, parts))


def labelled(kind: str, *details: str | None) -> str:
    """Such as `[location: Depot, 1 Quay Street]`."""
    said = ", ".join(filter(None, details))
    return f"[{kind}: {said}]" if said else f"[{kind}]"


def unseen(kind: str, *details: str | None) -> str:
    """For what people see and the model does not get. Told so, it can say so rather than guess."""
    return labelled(f"{kind} that you cannot see", *details)


def linked(label: str | None, url: str | None) -> str:
    return f"{label} ({url})" if label and url and label != url else label or url or ""


def poll(question: str | None, options: Iterable[tuple[str | None, int]]) -> str:
    """Each option comes with its number of votes."""
    listed = (f"- {option} (votes: {votes})" if votes else f"- {option}" for option, votes in options)
    return lines(labelled("poll", question), *listed)
