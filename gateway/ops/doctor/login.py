"""Whether people can sign in to the console."""

from yarl import URL

from channels.findings import Finding
from gateway.config.gateway_file import Login
from gateway.config.project import Project
from gateway.core.addresses import LOOPBACK
from gateway.ops.doctor.checks import CheckRunner, Outcome
from gateway.runtime.link_addresses import url_of


async def examine_login(examiner: CheckRunner, project: Project) -> list[Outcome]:
    if not (http := project.settings.http):
        return []
    url, outcomes = url_of(http, http.port), []
    if (http.admins or http.auditors or http.login) and URL(url).raw_host in LOOPBACK:
        advice = f"people can sign in only on this machine, at {url}. For any other, set `http.public_url`"
        outcomes.append(examiner.outcome("console", Finding("warning", advice)))
    if http.login:
        outcomes += await examiner.run("sign-in provider", _ask(http.login, url), "Check `http.login.issuer`")
    return outcomes


async def _ask(login: Login, url: str) -> Finding:
    from gateway.features.sign_in.oidc import Provider

    provider = Provider(login, url)
    await provider.metadata()
    return Finding("ok", f"it answers. Its client `{login.client_id}` needs the redirect URI {provider.redirect_uri}")
