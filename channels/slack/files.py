"""Files in and out."""

import aiohttp
from yarl import URL

from channels.content import File
from channels.events import Attachment
from channels.failures import Refused
from channels.slack.api import Api, call
from channels.slack.errors import failure, translated
from channels.slack.inbound import read_file

_SLACK_DOMAINS = (".slack.com", ".slack-gov.com")


async def upload(api: Api, channel: str, thread: str | None, file: File) -> str:
    """Returns the file's id: Slack makes the message later, and does not say which it is."""
    if not file.data:
        raise Refused(f"{file.name} is empty, and Slack takes no empty files")
    shared = await call(api.web.files_upload_v2(channel=channel, thread_ts=thread, filename=file.name, file=file.data))
    return str(shared["files"][0]["id"])


def may_see_token(address: str, api_url: str) -> bool:
    """A shared file can live anywhere, such as in someone's cloud drive."""
    try:
        url = URL(address)
        on_slack = url.scheme == "https" and f".{url.host}".endswith(_SLACK_DOMAINS)
        return on_slack or url.origin() == URL(api_url).origin()
    except ValueError:
        return False


async def download(api: Api, attachment: Attachment, limit: int) -> bytes:
    if attachment.handle.startswith("F"):
        attachment = read_file((await call(api.web.files_info(file=attachment.handle)))["file"])
    too_large = Refused(f"{attachment.name} is larger than {limit} bytes")
    if (attachment.size or 0) > limit:
        raise too_large
    if not may_see_token(attachment.handle, api.web.base_url):
        raise Refused(f"{attachment.name} is not stored in Slack")
    headers = {"Authorization": f"Bearer {api.web.token}"}  # aiohttp drops it on a redirect to another origin.
    data = bytearray()
    with translated():
        async with api.session.get(attachment.handle, headers=headers, proxy=api.web.proxy) as response:
            _check(response, attachment)
            async for chunk in response.content.iter_any():
                data += chunk
                if len(data) > limit:
                    raise too_large
    return bytes(data)


def _check(response: aiohttp.ClientResponse, attachment: Attachment) -> None:
    if response.status == 429 or response.status >= 500:
        raise failure(response.status, {}, response.headers)
    if response.status != 200:
        raise Refused(f"Slack did not hand over {attachment.name} (HTTP {response.status})")
    # A real HTML file comes as a download, or at least without a detour and with the type that was announced.
    is_the_file = response.content_disposition or (attachment.mime == "text/html" and not response.history)
    if response.content_type == "text/html" and not is_the_file:
        raise Refused(f"Slack sent its login page for {attachment.name}: add the scope files:read and reinstall")
