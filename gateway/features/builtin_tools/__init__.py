"""The built-in tools that a seed lists. Every command loads them, so each imports what is heavy only when it runs."""

from gateway.config.built_ins import BuiltIn
from gateway.features import Feature, Middleware
from gateway.features.builtin_tools import requirements

FEATURE = Feature(
    __name__,
    built_ins=[
        *(BuiltIn(name, __name__) for name in ("web_search", "research_aggregate", "fact_check")),
        BuiltIn("news_search", __name__, lacks=requirements.one_of("newsapi")),
        BuiltIn("giphy_search", __name__, lacks=requirements.one_of("giphy")),
        BuiltIn("image_search", __name__, lacks=requirements.one_of(*requirements.PHOTO_LIBRARIES)),
        BuiltIn("text_to_speech", __name__, lacks=requirements.one_of(*requirements.SPEAKERS)),
        BuiltIn("speech_to_text", __name__, lacks=requirements.one_of(*requirements.LISTENERS)),
        BuiltIn("web_fetch", __name__),
        *(
            BuiltIn(f"browser_{action}", __name__, lacks=requirements.browser)
            for action in ("navigate", "click", "type", "scrape", "snapshot", "screenshot")
        ),
        *(
            BuiltIn(name, __name__, lacks=requirements.workspace)
            for name in ("shell_execute", "file_read", "file_write", "list_directory")
        ),
        BuiltIn("generate_text", __name__),
        BuiltIn("read_channel", __name__),
    ],
    middleware=[Middleware(108, "rooms", "room_history:apply")],
)
