from tests.gateway.security.egress.loopback import inside, names, outside, server

__all__ = ["inside", "names", "outside", "server"]
