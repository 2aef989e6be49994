"""The fenced fetch. Addresses other than loopback are only ever classified."""

import asyncio
import gzip
from ipaddress import ip_address

import pytest

from gateway.security.egress.client import BlockedAddress, EgressPolicy, FetchError, fetch
from gateway.security.egress.policy import is_public

PRIVATE = [
    *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.1", "127.255.0.9", "168.63.129.16", "169.254.169.254"),
    *("172.16.0.1", "192.0.0.192", "192.168.1.1", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"),
    *("::", "::1", "::7f00:1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2001::1", "2002:7f00:1::"),
    *("fc00::1", "fd00:ec2::254", "fe80::1%eth0", "fec0::1", "ff02::1"),
]
PUBLIC = ["1.1.1.1", "172.32.0.1", "2606:4700::1", "::ffff:1.1.1.1", "64:ff9b::101:101"]


def test_only_addresses_of_the_internet_are_public():
    assert [address for address in PRIVATE + PUBLIC if is_public(ip_address(address))] == PUBLIC


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "LOCALHOST.", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "a.test@127.0.0.1"]
)
async def test_loopback_is_refused_in_any_spelling(server, host):
    with pytest.raises(BlockedAddress, match=r"tools\.allow_hosts"):
        await fetch(server.url("/", host), EgressPolicy())
    assert not server.seen


@pytest.mark.parametrize("url", ["file:///etc/passwd", "ftp://a.test/", "a.test/page", "http://", "http://[x", ""])
async def test_only_web_addresses_are_opened(url):
    with pytest.raises(BlockedAddress, match="http://"):
        await fetch(url, EgressPolicy())


async def test_allowing_a_host_allows_that_name_alone(server):
    server.serve("/", "hello")
    assert (await fetch(server.url("/", "localhost"), EgressPolicy(["LocalHost"]))).text == "hello"
    with pytest.raises(BlockedAddress):
        await fetch(server.url("/"), EgressPolicy(["localhost"]))


async def test_a_redirect_to_a_private_address_is_refused(outside, inside):
    outside.serve("/", status=302, Location=inside.url("/admin", "intranet.test"))
    with pytest.raises(BlockedAddress):
        await fetch(outside.url("/", "pages.test"), EgressPolicy())
    assert outside.seen and not inside.seen


async def test_a_name_that_changes_its_address_is_dialled_where_it_was_checked(outside, inside, names):
    answers = iter([[outside.host], [inside.host]])
    names["shifty.test"] = lambda: next(answers)
    outside.serve("/", status=302, Location=inside.url("/admin", "shifty.test"))
    with pytest.raises(BlockedAddress):
        await fetch(outside.url("/", "shifty.test"), EgressPolicy())
    assert outside.seen and not inside.seen


async def test_one_private_address_among_a_names_refuses_it(outside, inside, names):
    names["both.test"] = [outside.host, inside.host]
    with pytest.raises(BlockedAddress):
        await fetch(inside.url("/admin", "both.test"), EgressPolicy())


async def test_a_list_of_hosts_binds_redirects_and_an_empty_one_allows_none(outside, names):
    names["other.test"] = [outside.host]
    outside.serve("/", status=302, Location=outside.url("/next", "other.test"))
    for only in (["pages.test"], []):
        with pytest.raises(BlockedAddress, match="not among"):
            await fetch(outside.url("/", "pages.test"), EgressPolicy(only_hosts=only))
    assert [seen.path for seen in outside.seen] == ["/"]


@pytest.mark.parametrize(("status", "again"), [(303, ("GET", b"")), (307, ("POST", b"form"))])
async def test_credentials_stay_with_their_origin(outside, names, status, again):
    names["other.test"] = [outside.host]
    outside.serve("/", status=status, Location=outside.url("/next", "other.test"))
    headers = {"X-Api-Key": "k", "Host": "intranet.test"}
    await fetch(outside.url("/", "pages.test"), EgressPolicy(), method="post", headers=headers, body=b"form")
    first, second = outside.seen
    assert first.headers["x-api-key"] == "k" and first.headers["host"].startswith("pages.test")
    assert (second.method, second.body) == again and "x-api-key" not in second.headers


async def test_redirects_end(outside):
    outside.serve("/", status=302, Location="/")
    with pytest.raises(FetchError, match="redirects more than"):
        await fetch(outside.url("/"), EgressPolicy())


async def test_the_size_counts_after_decompression(outside):
    outside.serve("/", gzip.compress(bytes(20_000_000), 1), **{"Content-Encoding": "gzip"})
    with pytest.raises(FetchError, match="larger than 1,000 bytes"):
        await fetch(outside.url("/"), EgressPolicy(), most_bytes=1000)
    start = await fetch(outside.url("/"), EgressPolicy(), most_bytes=1000, cut=True)
    assert start.cut and len(start.body) == 1000


async def test_a_silent_server_runs_out_of_time_and_the_error_keeps_the_query_to_itself(outside):
    outside.routes["/"] = lambda request: asyncio.Event().wait()
    with pytest.raises(FetchError, match="did not answer") as raised:
        await fetch(outside.url("/?key=marmalade"), EgressPolicy(), seconds=0.05)
    assert "marmalade" not in str(raised.value)


async def test_an_unknown_host_and_a_bad_header_are_explained(outside):
    with pytest.raises(FetchError, match="there is no host"):
        await fetch("http://nowhere.test/", EgressPolicy())
    with pytest.raises(FetchError, match="malformed"):
        await fetch(outside.url("/"), EgressPolicy(), headers={"X-Note": "a\r\nHost: b"})
