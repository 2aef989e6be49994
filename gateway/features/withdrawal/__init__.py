"""Taking a request back in words."""

from gateway.features import Feature

FEATURE = Feature(__name__, toolset="tools:while_waiting")
