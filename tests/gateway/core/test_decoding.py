import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.core.decoding import decode, media_type

TABLES = {
    "cp1251": "имя;сумма\nИван;100\nМария;250\n",
    "shift_jis": "名前,金額\n田中,100\n鈴木,250\n",
    "gbk": "姓名,金额\n张三,100\n李四,250\n",
    "cp1252": "item,cost\ncafé,£3\n",
    "cp1250": "imię;kwota\nŁukasz;100\nMałgorzata;250\n",
}


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_unicode_is_read_exactly(text, encoding, legacy):
    assert decode(text.encode(encoding), legacy=legacy) == text


@pytest.mark.parametrize("encoding", TABLES)
def test_a_legacy_encoding_is_read_in_a_document_and_refused_in_settings(encoding):
    data = TABLES[encoding].encode(encoding)
    assert decode(data, legacy=True) == TABLES[encoding]
    with pytest.raises(UnicodeDecodeError):
        decode(data)


def test_utf8_that_is_cut_inside_a_character_is_still_utf8():
    assert decode("Привет, мир".encode()[:-1], legacy=True, errors="replace") == "Привет, ми\ufffd"


@pytest.mark.parametrize(
    ("data", "expected"),
    [(b"\n%PDF-1.7", "application/pdf"), (b"RIFF\0\0\0\0WAVE", "audio/wav"), (b"a,b", ""), (b"", "")],
)
def test_a_type_is_told_by_the_first_bytes(data, expected):
    assert media_type(data) == expected
