import mcp_types as types
import pytest

from gateway.features.mcp.results import result_of


def shown(content, data):
    blocks = [types.TextContent(text=each) if isinstance(each, str) else each for each in content]
    return result_of(types.CallToolResult(content=blocks, structured_content=data)).text


def test_a_summary_or_a_link_does_not_hide_the_data():
    link = types.ResourceLink(name="all", uri="https://a.example/all")
    assert shown(["One van.", link], {"van": 7}) == 'One van.\nall: https://a.example/all\n{"van": 7}'


@pytest.mark.parametrize(
    ("content", "data"),
    [
        (['{ "van": 7 }'], {"van": 7}),
        (["7"], {"result": "7"}),
        (["7"], {"result": 7}),
        (["a", "b"], {"result": ["a", "b"]}),
    ],
)
def test_data_that_the_text_holds_is_given_once(content, data):
    assert shown(content, data) == "\n".join(content)
