"""How a server fails. The text is the cause."""


class ServerDown(Exception):
    """An unreachable server. There is no session with the server, or no longer one."""


class CutOff(Exception):
    """An interrupted call. A call was sent, and no answer says what became of it."""
