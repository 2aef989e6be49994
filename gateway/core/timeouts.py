"""How long the gateway waits, where no setting says so."""

from dataclasses import dataclass


@dataclass
class Timeouts:
    """Seconds of real time, also under a clock that is moved by hand. The gateway finds them on its `Clock`."""

    missed_messages: float = 1.5  # before a live message goes ahead of them; it has to be acknowledged within 3 s
    history_step: float = 2.0  # after which a slow step of catching up goes on beside the next
    history_pause: float = 1.5  # between pages, so that live chats keep some of the platform's allowance
    thread_above: float = 5.0
    knowledge_scan: float = 3.0  # after which turns go on with what is indexed
    vector_fill: float = 2.0  # likewise
    vector_query: float = 5.0
    tool_clean_up: float = 0.5  # for a cancelled coroutine to end
    erasure: float = 120.0  # for a running turn that quotes the person
    checkpoint: float = 0.5  # for SQLite's readers; its writers wait for as long
    retention_poll: float = 2.0  # between looks at the clock and the settings, and not at the database
    deliveries_at_shutdown: float = 2.0
    jobs_at_shutdown: float = 3.0
    requests_at_shutdown: float = 2.0
    stream_poll: float = 0.5  # between a console page's looks for what other processes have changed
