"""Asking the requester a question with buttons. The question is a request, which their turn waits for."""

from gateway.config.built_ins import BuiltIn
from gateway.features import Feature

FEATURE = Feature(__name__, built_ins=[BuiltIn("ask_user", __name__)])
