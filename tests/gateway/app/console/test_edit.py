"""The Edit form."""

import pytest
from playwright.async_api import expect

from gateway.app.console.edit_form import fields_of, placed, read_form
from gateway.core.tool.signature import BadArguments
from gateway.storage.db.tables import Approval
from tests.fakes.model import ToolCall
from tests.gateway.app.console.support import REFUND, shop
from tests.manual import put

TOOLS = '''
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from seedgate import tool


class Line(BaseModel):
    item: str
    count: int


@tool
def ship(
    customer: str,
    city: str,
    body: str,
    amount: Annotated[float, Field(gt=0)],
    lines: list[Line],
    speed: Literal["slow", "fast"] = "slow",
    gift: bool = False,
    insured: bool | None = None,
    coupon: str | None = None,
) -> str:
    """Ship an order.

    Args:
        amount: In dollars.
    """
    return "shipped"
'''
GIVEN = {"city": "<b>Oslo", "body": "\nDear Ana,\r\nhello", "amount": 20, "lines": [{"item": "tea", "count": 1}]}


@pytest.mark.slow
async def test_each_argument_has_its_control_and_a_fault_stands_at_its_field(console, browser):
    site = console.site
    put(site.folder, "shipping.py", TOOLS)
    site.config["tools"] = {"modules": ["shipping.py"]}
    shop(site, tools=["ship"], rules=[{"tool": "ship", "tier": 3}], bind={"ship": {"customer": "requester"}})
    await console.start()
    await console.ask(ToolCall("ship", GIVEN | {"coupon": "SALE"}))
    page = await browser.phone(console.link)
    await page.get_by_role("button", name="Edit").click()
    form = page.get_by_role("dialog")
    field = form.get_by_label
    await expect(form.locator("label")).to_have_text(
        ["city", "body", "amount", "lines", "speed", "gift", "insured", "coupon"]
    )
    kinds = await form.locator("[data-name]").evaluate_all("all => all.map(e => e.inputMode || e.type)")
    assert kinds == ["text", "textarea", "decimal", "textarea", "select-one", "checkbox", "select-one", "text"]
    await expect(field("city")).to_have_value("<b>Oslo")
    await expect(field("lines")).to_have_value("- item: tea\n  count: 1\n")

    submit = form.get_by_role("button", name="Submit")
    await submit.click()
    await expect(form).to_contain_text("These are the arguments that it has already.")
    await field("speed").select_option("fast")
    await field("gift").check()
    await field("insured").select_option("No")
    await field("coupon").fill("")
    for name, typed, fault in (
        ("amount", "true", "Write a number, such as 1500 or 12.5."),
        ("amount", "NaN", "Write a number, such as 1500 or 12.5."),
        ("amount", "1e999", "It is too large a number."),
        ("amount", "-1", "It should be greater than 0."),
        ("lines", "- item: [", "This is not valid YAML or JSON"),
        ("lines", "- {item: no, count: true}", "At 0.count: it should be a number, and not true or false."),
    ):
        await field("amount").fill("12.5")
        await field(name).fill(typed)
        await submit.click()
        await expect(form.locator(".field", has=page.get_by_label(name)).get_by_role("alert")).to_contain_text(fault)
        await expect(field(name)).to_be_focused()
        await expect(field(name)).to_have_value(typed)

    await field("lines").fill("- {item: no, count: 2}")
    await submit.click()
    await expect(form).to_be_hidden()
    changes = {"amount": 12.5, "lines": [{"item": "no", "count": 2}], "speed": "fast", "gift": True, "insured": False}
    assert site.rows(Approval)[0].arguments == GIVEN | changes | {"coupon": None, "customer": "web:user:operator"}


async def test_the_form_is_only_for_the_edit_button_of_the_card_as_it_is_now(console):
    await console.start()
    await console.ask(REFUND)
    (call,) = console.site.rows(Approval)
    assert (await console.request("POST", "/edit", json={"value": f"approve:{call.id}:1"})).status == 400
    assert await console.post("/edit", value=f"edit:{call.id}:1", typed={"amount": "15"}) == {}
    assert (
        "has been edited" in (await console.post("/edit", value=f"edit:{call.id}:1", typed={"amount": "9"}))["notice"]
    )
    assert console.site.rows(Approval, status="pending")[0].arguments == {"order": 17, "amount": 15}


@pytest.mark.parametrize(
    ("shape", "value", "control", "typed", "read"),
    [
        ({"type": "integer"}, 1, "number", " 1234567890123456789 ", 1234567890123456789),
        ({"type": ["number", "null"]}, None, "number", "", None),
        ({"type": "string", "default": "x"}, "x", "line", "", ""),
        ({"type": "string"}, "x" * 81, "text", "007", "007"),
        ({"oneOf": [{"const": 1}, {"const": "1"}]}, 1, "select", '"1"', "1"),
        ({"anyOf": [{"enum": ["a"]}, {"type": "string"}]}, "a", "line", "b", "b"),
        ({"type": "object"}, {}, "yaml", "a: 010\nb: 2027-01-04\nc:", {"a": "010", "b": "2027-01-04", "c": None}),
        (True, 5, "yaml", '{\t"a": 1e3}', {"a": 1000}),
    ],
)
def test_a_schema_from_a_server_gets_its_control(shape, value, control, typed, read):
    fields = fields_of({"properties": {"x": shape}}, {"x": value}, ())
    assert [field.control for field in fields] == [control] and read_form(fields, {"x": typed}) == {"x": read}


def test_every_unreadable_field_is_named_at_once():
    schema = {"properties": {name: {"type": kind} for name, kind in (("a", "number"), ("a.b", "array"))}}
    fields = fields_of(schema, {}, ())
    with pytest.raises(BadArguments) as raised:
        read_form(fields, {"a": "1,5", "a.b": "- &x 1\n- *x"})
    assert placed(fields, raised.value) == {
        "a": "Write a number, such as 1500 or 12.5.",
        "a.b": "Aliases such as *name are not read.",
    }
