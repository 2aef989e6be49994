"""What a Discord message shows beside its text and files, in words."""

from channels.describing import labelled, lines, linked, poll, unseen
from channels.discord import wire

HIDDEN = unseen("message", "Discord withholds its content from this bot")

_BUTTON, _THUMBNAIL, _GALLERY, _FILE = 2, 11, 12, 13
_MENUS = (3, 5, 6, 7, 8)


def described(body: wire.Body, is_typed: bool) -> str:
    """In what a person has typed, an embed is only the preview of a link."""
    return lines(
        body.content,
        *(unseen("link preview") if is_typed or each.type != "rich" else _embed(each) for each in body.embeds),
        *map(_component, body.components),
        *(labelled("sticker", sticker.name) for sticker in body.sticker_items),
        _poll(body.poll) if body.poll else None,
    )


def _embed(embed: wire.Embed) -> str:
    return lines(
        linked(embed.author.name, embed.author.url) if embed.author else None,
        linked(embed.title, embed.url),
        embed.description,
        *(f"{field.name}: {field.value}" for field in embed.fields),
        unseen("image") if embed.image or embed.thumbnail else None,
        unseen("video") if embed.video else None,
        embed.footer.text if embed.footer else None,
        embed.timestamp,
    )


def _component(component: wire.Component) -> str:
    if component.type == _BUTTON:
        icon = component.emoji.name if component.emoji else None
        return labelled("button", linked(component.label or icon, component.url))
    if component.type in _MENUS:
        return labelled("menu", component.placeholder, *(option.label for option in component.options))
    if component.type in (_THUMBNAIL, _GALLERY):
        return lines(*(unseen("image", item.description) for item in component.items or [component]))
    if component.type == _FILE:
        return unseen("file", component.name)
    children = filter(None, (*component.components, component.accessory))
    return lines(component.content, *map(_component, children))


def _poll(raw: wire.Poll) -> str:
    votes = {count.id: count.count for count in (raw.results.answer_counts if raw.results else ())}
    return poll(raw.question.text, ((each.poll_media.text, votes.get(each.answer_id, 0)) for each in raw.answers))
