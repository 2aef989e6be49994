"""What a Telegram message shows beside its text and files, in words."""

from collections.abc import Iterator

from aiogram import types

from channels.describing import labelled, lines, linked, poll, unseen

_UNSEEN = ("story", "paid_media", "giveaway", "giveaway_winners")
_FILES = ("photo", "live_photo", "animation", "audio", "document", "video", "video_note", "voice")


def described(raw: types.Message) -> str:
    rows = raw.reply_markup.inline_keyboard if raw.reply_markup else ()
    buttons = (labelled("button", linked(button.text, button.url)) for row in rows for button in row)
    return lines(*_contents(raw), *buttons, unseen("reply to a story") if raw.reply_to_story else None)


def described_elsewhere(raw: types.ExternalReplyInfo) -> str:
    """Of a message in another chat, Telegram gives neither the text nor the right to its files."""
    kind = next((name.replace("_", " ") for name in _FILES if getattr(raw, name)), "message")
    return lines(*_contents(raw)) or unseen(f"{kind} in another chat")


def forwarded_from(raw: types.Message) -> str | None:
    match raw.forward_origin:
        case types.MessageOriginUser(sender_user=sender) | types.MessageOriginChat(sender_chat=sender):
            return labelled("forwarded from", sender.full_name)
        case types.MessageOriginChannel(chat=chat):
            return labelled("forwarded from", chat.full_name)
        case types.MessageOriginHiddenUser(sender_user_name=name):
            return labelled("forwarded from", name)
    return None


def _contents(raw: types.Message | types.ExternalReplyInfo) -> Iterator[str]:
    if raw.sticker:
        yield labelled("sticker", raw.sticker.emoji)
    if spot := raw.venue.location if raw.venue else raw.location:
        name = (raw.venue.title, raw.venue.address) if raw.venue else ()
        yield labelled("location", *name, f"latitude {spot.latitude}", f"longitude {spot.longitude}")
    if contact := raw.contact:
        full_name = " ".join(filter(None, (contact.first_name, contact.last_name)))
        yield labelled("contact", full_name, contact.phone_number)
    if raw.poll:
        options = ((option.text, option.voter_count) for option in raw.poll.options)
        yield lines(poll(raw.poll.question, options), raw.poll.description, raw.poll.explanation)
    if raw.checklist:
        tasks = (f"- [{'x' if task.completion_date else ' '}] {task.text}" for task in raw.checklist.tasks)
        yield lines(labelled("checklist", raw.checklist.title), *tasks)
    if raw.dice:
        yield labelled("dice", raw.dice.emoji, str(raw.dice.value))
    if raw.game:
        yield labelled("game", raw.game.title, raw.game.description, raw.game.text)
    if bill := raw.invoice:
        yield labelled(
            "invoice", bill.title, bill.description, f"{bill.total_amount} in minor units of {bill.currency}"
        )
    yield from (unseen(name.replace("_", " ")) for name in _UNSEEN if getattr(raw, name))
