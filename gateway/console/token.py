"""The console's token."""

from gateway.config.gateway_file import Http
from gateway.runtime import Runtime


def console_token(http: Http, runtime: Runtime) -> str:
    """The configured one, or else one that outlives a restart. From now on it is masked."""
    token = http.token.get_secret_value() if http.token else runtime.keys.console_token
    runtime.secrets.add([token])
    return token
