import pytest

from tests.channels.telegram.test_inbound import BOT, read


@pytest.mark.parametrize(
    ("node", "text", "me", "others"),
    [
        ({"type": "mention", "text": "@Desk_Bot", "username": "Desk_Bot"}, "see", True, False),
        ({"type": "text_mention", "text": {"type": "bold", "text": "Desk"}, "user": BOT}, "see", True, False),
        ({"type": "mention", "text": "@ben", "username": "ben"}, "see @ben", False, True),
        ({"type": "url", "text": "this", "url": "https://a.org"}, "see this (https://a.org)", False, False),
        ({"type": "code", "text": "@desk_bot"}, "see @desk_bot", False, False),
    ],
)
def test_mentions_and_links_read_as_in_any_other_message(node, text, me, others):
    message = read(None, rich_message={"blocks": [{"type": "paragraph", "text": ["see ", node]}]})
    assert (message.text, message.mentions_me, message.mentions_others) == (text, me, others)
