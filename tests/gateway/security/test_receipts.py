"""A receipt vouches for one approved call, and for nothing else."""

import base64
import hashlib
from datetime import date

import pytest

from gateway.security.receipts import GRACE_SECONDS, issue_receipt
from gateway.storage.audit.keys import VARIABLE, Keys
from seedgate import ReceiptError, ToolContext, verify_receipt
from tests.fakes import ToolCall
from tests.gateway.features.mcp.support import warehouse

__all__ = ["warehouse"]

KEYS, OTHER_KEYS = (Keys({VARIABLE: secret}, None) for secret in ("quince", "medlar"))
PAYMENT = {"to": {"name": "Müller", "bank": "X"}, "amount": 20.0, "on": "2027-03-01"}


def issued(sign=KEYS.sign):
    return issue_receipt(sign, "pay", PAYMENT, ToolContext("shop", "ana", "web:shop", "t-0", ("ravi",)), 1000)


def verified(**changes):
    case = {"receipt": issued(), "public_key": KEYS.public, "tool": "pay", "arguments": PAYMENT, "now": 1000}
    return verify_receipt(**case | changes)


def test_it_holds_however_the_same_arguments_are_written():
    receipt = verified(arguments={"on": date(2027, 3, 1), "amount": 20, "to": {"bank": "X", "name": "Müller"}})
    canonical = '{"amount":20,"on":"2027-03-01","to":{"bank":"X","name":"Müller"}}'
    assert receipt.arguments_hash == hashlib.sha256(canonical.encode()).hexdigest()
    assert (receipt.requester, receipt.approvers, receipt.call_id) == ("ana", ("ravi",), "t-0")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tool": "refund"}, "another tool"),
        ({"arguments": PAYMENT | {"amount": "20"}}, "other arguments"),
        ({"arguments": PAYMENT | {"memo": None}}, "other arguments"),
        ({"arguments": {"amount": object()}}, "not JSON"),
        ({"public_key": OTHER_KEYS.public}, "another key"),
        ({"public_key": "abc"}, "64 hexadecimal"),
        ({"now": 1000 + GRACE_SECONDS}, "expired"),
        ({"receipt": None}, "nobody approved"),
        ({"receipt": {"a": 1}}, "not a receipt"),
    ],
)
def test_it_holds_for_nothing_else(change, cause):
    with pytest.raises(ReceiptError, match=cause):
        verified(**change)


def test_no_character_can_be_changed_or_added():
    good = issued()
    changed = [good[:at] + chr(ord(good[at]) + 1) + good[at + 1 :] for at in range(len(good))]
    for receipt in (*changed, f"{good}=", f"{good}.", f"{good}é"):
        with pytest.raises(ReceiptError):
            verified(receipt=receipt)


def test_its_signature_and_an_audit_entrys_cannot_stand_for_each_other():
    signed = []
    issued(lambda message: signed.append(message) or b"")
    digest = hashlib.sha256(signed[0]).digest()
    assert len(signed[0].partition(b".")[0]) > len(digest)  # and an entry's signature is always of a digest
    as_an_entry = base64.urlsafe_b64encode(KEYS.sign(digest)).rstrip(b"=")
    with pytest.raises(ReceiptError):
        verified(receipt=(signed[0] + b"." + as_an_entry).decode())


async def test_only_an_approved_call_has_one_and_it_is_for_what_really_ran(site):
    desk = await site.desk(tools=["lookup_order", "refund"])
    await site.start()
    steps = ToolCall("lookup_order", {"order": 17}), ToolCall("refund", {"order": 17, "amount": 90})
    turn = await site.ask(desk.room, "ana", *steps)
    card = await desk.card()
    await desk.type_in(card, "ravi", "Edit", "amount: 20")
    await site.until(lambda: "Edited by" in card.text)
    await desk.press(card, "rosa", "Approve")
    await turn.answered()
    unasked, approved = site.ledger.contexts
    key = site.cli("audit", "head")["public_key"]
    receipt = verify_receipt(approved.receipt, key, "refund", {"order": 17, "amount": 20}, now=site.clock.now())
    assert (receipt.approvers, receipt.call_id) == (approved.approvers, approved.call_id)
    assert unasked.receipt is None and approved.receipt not in repr(approved)


async def test_a_server_gets_it_in_meta(site, warehouse):
    site.config["tools"]["mcp"] = {"depot": warehouse.settings}
    desk = await site.desk(tools=["depot_*"])
    await site.start()
    nails = {"item": "nails"}
    turn = await site.ask(desk.room, "ana", ToolCall("depot_get_stock", nails), ToolCall("depot_order", nails))
    await desk.press(await desk.card(), "ravi", "Approve")
    await turn.answered()
    (receipt,) = (warehouse.folder / "receipts").read_text().split()
    assert verify_receipt(receipt, site.runtime.keys.public, "depot_order", nails, now=site.clock.now()).approvers
