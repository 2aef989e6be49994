"""How long the built-in adapters wait for their platforms."""

from dataclasses import dataclass


@dataclass
class Timeouts:
    """Seconds. Each adapter has its own, which it hands to its parts."""

    slack_profile: float = 0.8  # of the 3 s in which an event has to be acknowledged
    slack_profile_retry: float = 5.0
    slack_ping: float = 10.0  # a socket that has not answered a ping in half this time is closed
    discord_deferral: float = 2.0  # Discord allows 3 s, of which some goes on the way here and back
    discord_guilds: float = 10.0
    discord_resume_pause: float = 1.0
    discord_silence: float = 60.0  # it answers a heartbeat about every 41 s
    socket_close: float = 1.0
    telegram_stall: int = 35  # longer than a poll waits
    matrix_key: float = 600.0  # after which an encrypted message is given up
