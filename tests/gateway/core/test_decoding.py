import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.core.decoding import decode, decode_document, media_type

TABLES = {
    "cp1251": "имя;сумма\nИван;100\nМария;250\n",
    "shift_jis": "名前,金額\n田中,100\n鈴木,250\n",
    "gbk": "姓名,金额\n张三,100\n李四,250\n",
    "cp1252": "item,cost\ncafé,£3\n",
    "cp1250": "imię;kwota\nŁukasz;100\nMałgorzata;250\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_unicode_is_read_exactly(text, encoding):
    assert decode(text.encode(encoding)) == decode_document(text.encode(encoding))[0] == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_settings_need_no_bom(encoding):
    assert decode("name: Иван\n".encode(encoding)) == "name: Иван\n"


@pytest.mark.parametrize("encoding", TABLES)
def test_a_legacy_encoding_is_read_in_a_document_and_refused_in_settings(encoding):
    data = TABLES[encoding].encode(encoding)
    assert decode_document(data)[0] == TABLES[encoding]
    with pytest.raises(UnicodeDecodeError):
        decode(data)


def test_utf8_that_is_cut_inside_a_character_is_still_utf8():
    text, doubt = decode_document("Привет, мир".encode()[:-1])
    assert text == "Привет, ми\ufffd" and "damaged" in doubt


@pytest.mark.parametrize(
    "data",
    [
        "guest\nChloë Brontë\n".encode() + b"Andr\xe9 Gide\n",
        "Счёт оплачен вчера вечером.\n".encode() * 50 + b"\xe9 1",
        "name\nJosé Müller\n".encode("cp1252"),
        "name\nשרה\n".encode("cp1255"),
    ],
    ids=["a stray byte", "a stray byte in a long text", "short", "short Hebrew"],
)
def test_a_guess_is_called_one(data):
    assert "I guessed" in decode_document(data)[1]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,total\n1,2\n", "ascii"),
        ("Счёт за электричество нужно оплатить до конца месяца, иначе будет начислена пеня.\n", "cp1251"),
        ("את החשבון יש לשלם עד סוף החודש, ואחרי זה אפשר לקבל את הקבלה במשרד של החברה\n", "cp1255"),
    ],
)
def test_a_clear_case_leaves_no_doubt(text, encoding):
    assert decode_document(text.encode(encoding)) == (text, "")


@pytest.mark.parametrize(
    ("data", "expected"),
    [(b"\n%PDF-1.7", "application/pdf"), (b"RIFF\0\0\0\0WAVE", "audio/wav"), (b"a,b", ""), (b"", "")],
)
def test_a_type_is_told_by_the_first_bytes(data, expected):
    assert media_type(data) == expected
