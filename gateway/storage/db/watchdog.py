"""Ends the waits on a Postgres server that has stopped answering while its machine still does."""

import contextlib
import os
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any

import psycopg

LOOK_EVERY = 0.5
SUSPECT_AFTER = 0.5


class Watchdog:
    """A thread that tells a frozen server from a slow statement, by whether a new connection gets an answer.

    TCP's time-outs notice neither, and a limit on statements would cut off a migration. While the server `is_silent`,
    every connection is shut down, so whoever waits on one gets the error of a lost connection.
    """

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._parameters = parameters
        self.is_silent = False
        self._sockets: dict[psycopg.BaseConnection[Any], socket.socket] = {}
        self._waiting_since: dict[object, float] = {}
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._watch, name="store-watchdog", daemon=True).start()

    def add(self, connection: psycopg.BaseConnection[Any]) -> None:
        """It keeps a duplicate of the socket, since the original's number may be reused once that is closed."""
        with self._lock:
            self._sockets[connection] = socket.socket(fileno=os.dup(connection.fileno()))

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """The server is probed only while one of these lasts long."""
        self._waiting_since[wait := object()] = time.monotonic()
        try:
            yield
        finally:
            del self._waiting_since[wait]

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(LOOK_EVERY):
            now = time.monotonic()
            if self.is_silent or now - min(self._waiting_since.copy().values(), default=now) > SUSPECT_AFTER:
                self.is_silent = not self._answers()
            self._release(everything=self.is_silent)
        self._release(everything=True)

    def _answers(self) -> bool:
        """A refusal, such as for too many connections, is an answer too."""
        try:
            psycopg.connect(**self._parameters).close()
        except psycopg.Error as error:
            return not isinstance(error, psycopg.errors.ConnectionTimeout)
        return True

    def _release(self, everything: bool) -> None:
        with self._lock:
            for connection in [each for each in self._sockets if everything or each.closed]:
                with self._sockets.pop(connection) as duplicate, contextlib.suppress(OSError):
                    if self.is_silent:
                        duplicate.shutdown(socket.SHUT_RDWR)
