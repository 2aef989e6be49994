"""What the posts of files, and the posts about them, have in common."""

from channels.content import Reply
from channels.markdown.literal import escape


def topic_of_files(call: str) -> str:
    """The files of a composite call's steps count as its own."""
    return f"files:{call.partition('/')[0]}"


def notice(text: str) -> Reply:
    """Plain text, in which nothing can be clicked."""
    return Reply(markdown=escape(text), links=frozenset())
