import pytest

from gateway.security.guardrails.sensitive import CARD, CREDENTIAL, SSN, find_sensitive

FILLER = "Zq8Lm2Vx7Rt4"
KEY = "-----BEGIN RSA PRIVATE KEY-----\nMIIEow+/=\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("around", "secret", "kind"),
    [
        ("Her card is {}.", "4111 1111 1111 1111", CARD),
        ("{} 123 12/27", "4111-1111-1111-1111", CARD),
        ("in 2027 {}", "4111 1111 1111 1111", CARD),
        ("ana,7,{},visa", "5555555555554444", CARD),
        ("{}", "3782 822463 10005", CARD),
        ("{}", "6205 5000 0000 0000 004", CARD),
        ("{}", "４１１１１１１１１１１１１１１１", CARD),
        ("His is {}.", "536-22-8145", SSN),
        ("SSN: {}", "536228145", SSN),
        ("Use {} now", "ghp_" + FILLER * 3, CREDENTIAL),
        ("{}", "xoxb-1234-" + FILLER, CREDENTIAL),
        ("{}", "sk-proj-" + FILLER * 2, CREDENTIAL),
        ("{}", "AKIA" + "Q7" * 8, CREDENTIAL),
        ("https://example.org/{}/getMe", "bot123456789:" + (FILLER * 3)[:35], CREDENTIAL),
        ("{}", f"eyJ{FILLER}.eyJ{FILLER}.{FILLER}", CREDENTIAL),
        ("key:\n{}\nbye", KEY, CREDENTIAL),
        ("postgres://app:{}@db/app", "swordfish", CREDENTIAL),
        ("Authorization: Bearer {}", FILLER * 2, CREDENTIAL),
        ("DB_PASSWORD={} ok", "swordfish", CREDENTIAL),
        ('{{"password": "{}"}}', "correct horse", CREDENTIAL),
        ("my password is {} ok", "hunter22", CREDENTIAL),
        ("api_key={}", "ghp_" + FILLER * 3, CREDENTIAL),
    ],
)
def test_finds_exactly_the_secret(around, secret, kind):
    text = around.format(secret)
    assert [(f.kind, text[f.start : f.end]) for f in find_sensitive(text)] == [(kind, secret)]


@pytest.mark.parametrize(
    "text",
    [
        "Order 20270104 ships on 2027-01-06 in 3 boxes, to room 12-4.",
        "4111 1111 1111 1112 fails the checksum",
        "0.4111111111111111",
        "order 536228145, phone 415-555-0132, part 7-536-22-8145, 000-12-3456",
        "The password is required. Forgot password: click here. The secret is patience.",
        "password=${DB_PASSWORD} api_key=<key> secret=*****",
        "password = getpass() and api_key=settings.api_key",
        "risk-assessment-for-the-2027-budget and sk-learn-is-a-fine-library",
        "https://example.org:8443/a@b",
    ],
)
def test_leaves_ordinary_text_alone(text):
    assert find_sensitive(text) == []


@pytest.mark.parametrize("first", [-1001234567890, 411111111111111110, 1312345678901234560, 1798202412000])
def test_chat_ids_and_timestamps_are_not_cards_whatever_their_checksum(first):
    assert [n for n in range(first, first + 20) if find_sensitive(f"id {n}")] == []


@pytest.mark.parametrize("unit", ["1", "1111 ", "eyJ", "-eyJ", "sk-", "password", "://a:", "-----BEGIN PRIVATE KEY"])
def test_long_repetitive_text_is_scanned_to_its_end(unit):
    text = unit * (300_000 // len(unit)) + " x 536-22-8145"
    assert find_sensitive(text)[-1].end == len(text)
