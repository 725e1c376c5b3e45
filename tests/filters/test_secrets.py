import base64
import json
import random
import string
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowngood_filters.secrets.placeholder import PLACEHOLDER, fill, is_placeholder, key_id
from knowngood_filters.secrets.redactor import Redactor

KEY = b"k" * 32
LOOKALIKE = "<secret.0123.0123456789ab>"


def made_up(length, seed=0, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


SECRET = made_up(32)

# Each holds a secret at {}.
TEXTS = [
    "Authorization: Bearer {}",
    "curl -H 'Authorization: Custom {}' https://api.example.com",
    "Cookie: theme=dark; sid={}",
    "https://bot:{}@db.example.com/main",
    "https://api.example.com/v1?key={}&region=eu",
    "https://hooks.example.com/catch/{}",
    "Server=db;Pwd={};Database=orders",
    "mysql -u root -p{} orders",
    "tool --api-key {} --verbose",
    'client = Client(token="{}")',
    "my auth key={}",
    "**API key:** `{}`",
    "| name | token |\n|---|---|\n| ci | {} |",
    "The password is {}.",
    "Das Passwort lautet {}",
    "密码是{}",
    "<password>{}</password>",
    "api_key TEXT DEFAULT '{}'",
    '{{"name": "API_KEY", "value": "{}"',
    '["--token", "{}", "--verb',
    r"{{\"api\u005fkey\": \"{}\"",
    "é\ud800 gh" + "p_{} é",
    "s" + r"k\u002dant\u002d{}",
    "-----BEGIN PRIVATE " + "KEY-----\n# {}\n",
]


@pytest.fixture
def redactor():
    return Redactor(KEY)


def redacted(redactor, value, **where):
    """The value with a placeholder for each secret in its scalars and map keys."""
    findings = redactor.find_all(value, **where)
    hidden = {(each.path, each.in_key): redactor.replace(each.text, each.spans) for each in findings}

    def rebuilt(node, *path):
        if isinstance(node, list):
            return [rebuilt(item, *path, index) for index, item in enumerate(node)]
        if isinstance(node, dict):
            return {
                hidden.get(((*path, name), True), name): rebuilt(node[name], *path, name) for name in node
            }
        return hidden.get((path, False), node)

    return rebuilt(value)


@pytest.mark.parametrize("template", TEXTS, ids=ascii)
@pytest.mark.parametrize("seed", range(5))
def test_a_planted_secret_never_survives(redactor, template, seed):
    secret = made_up(32, seed)
    text = template.format(secret)
    stored = redactor.redact_text(text)
    assert not any(secret[start : start + 10] in stored for start in range(23))
    assert redactor.might_hold_secret(text)
    assert redactor.find(stored, place="prose") == []
    assert fill(stored, redactor.found.__getitem__) == text


@pytest.mark.parametrize(
    "text",
    [
        "The password policy is strict.",
        "The password is required.",
        "Use the password manager, and keep password authentication off.",
        "Fixed the password workflow today.",
        "Password: whatever the operator chose",
        "Use --token to sign in.",
        "Log in as bob with keycloak, and run pwd afterward.",
        "value = os.environ[env]\nprint(Qx7Lm2Zv9Rt4Kb8Wn3Yc)",
        "https://example.com/acme/json-rpc/3f9a1c7e5b2d8046af13c9e7b5d20846fa31c7e9/tool.py",
        'token = os.environ["TOKEN"]',
        "connect(password=password, token=self.token)",
        "def login(password: str, token: str | None = None):",
        'headers = {"Authorization": f"Bearer {self.token}"}',
        'getpass("Password: ")',
        "export API_KEY=$(cat /run/secrets/key)",
        "max_tokens: 4096",
        "the arguments to pass to `git-mv(1)`",
        "sk-learn-compatible-wrapper",
        "postgres://bot:${DB_PASSWORD}@db.example.com",
        "https://example.com:8443/users/@alice",
        f"The public key is ssh-ed25519 {made_up(68)}",
    ],
)
def test_text_that_only_sounds_secret_stays(redactor, text):
    assert redactor.redact_text(text) == text


def test_settings_that_only_sound_secret_stay(redactor):
    settings = {
        "max_tokens": 8192,
        "tokens": {"input": 123456789},
        "token_type": "Bearer",
        "api_key_env": "ACME_KEY",
        "password": "",
        "require_password": True,
        "session_key": "agent:main:main",
        "public_key": made_up(44),
        "trusted_hash": made_up(64, alphabet="0123456789abcdef"),
        "key": "0b9f5d1e-7c1a-4f6b-9d57-3a2f8e6c4b10",
        "auth": {"mode": "token"},
        "apiKey": {"source": "env", "id": "ACME_KEY"},
    }
    assert redacted(redactor, settings) == settings


def test_one_secret_has_one_placeholder_wherever_it_stands(redactor):
    hidden = redactor.placeholder(SECRET)

    def config(secret):
        return {
            "apiKey": secret,
            "headers": {"Authorization": f"Bearer {secret}"},
            "args": ["--token", secret],
            "vars": [{"name": "DB_PASSWORD", "value": secret}],
            "secrets": {"warehouse": secret},
            "tokens": {secret: "alice"},
            "extra": json.dumps({"inner": json.dumps({"note": 'a "b"', "secret": secret})}),
        }

    assert redacted(redactor, config(SECRET)) == config(hidden)
    assert redactor.find_all(config(hidden)) == []


def test_a_placeholder_names_its_key():
    placeholder = Redactor(KEY).placeholder("x")
    assert is_placeholder(placeholder)
    assert key_id(KEY) in placeholder
    assert placeholder[-13:] != Redactor(b"other").placeholder("x")[-13:]


def test_a_variables_fallback_is_hidden_even_if_it_is_a_word(redactor):
    code = 'getenv("DB_PASSWORD", "{}"), ("password", "username"), ("DB_PASSWORD", "PORT")'
    assert redactor.redact_text(code.format("sunflower")) == code.format(redactor.placeholder("sunflower"))


def test_a_numeric_password_is_hidden(redactor):
    assert redacted(redactor, {"password": 4821}) == {"password": redactor.placeholder("4821")}


def test_a_secret_place_hides_all_but_references(redactor):
    value = {"vault": {"a": "plain", "b": "${B}", "c": ""}}
    expected = {"vault": {"a": redactor.placeholder("plain"), "b": "${B}", "c": ""}}
    assert redacted(redactor, value, places=["/vault/*"]) == expected


def test_a_secret_place_reaches_into_json_in_json(redactor):
    def nested(secret):
        return {"a": json.dumps({"b": json.dumps({"c": secret, "d": "open"})})}

    assert redacted(redactor, nested("plain")) == nested("plain")
    assert redacted(redactor, nested("plain"), places=["/a/b/c"]) == nested(redactor.placeholder("plain"))


@pytest.mark.parametrize(
    "value", ["8080", "15m", "true", "debug", "gpt-4o", "eu-west-1", "/srv/bot", "https://api.example.com/v1"]
)
def test_a_plain_setting_in_an_env_file_stays(redactor, value):
    assert redactor.find(value, ("X",), place="env") == []


def test_a_value_hidden_on_doubt_does_not_spread(redactor):
    password = made_up(14, alphabet=string.ascii_lowercase)
    hidden = redacted(redactor, {"SQUAD": "customer-success", "A": password, "DB_PASS": "postgres"}, env=True)
    assert all(map(is_placeholder, hidden.values()))
    redactor.learn(redactor.found.values())
    note = "customer-success uses postgres and types "
    assert redactor.redact_text(note + password) == note + hidden["A"]


@pytest.mark.parametrize("others", [0, 200])
@pytest.mark.parametrize(
    "encode", [str, quote, json.dumps, lambda secret: base64.b64encode(f"bot:{secret}".encode()).decode()]
)
def test_a_known_value_is_found_in_its_encoded_forms(redactor, encode, others):
    secret = f'{made_up(12)}"é/{made_up(12, 1)}'
    redactor.learn([secret, *(made_up(20, seed) for seed in range(2, others))])
    text = f"see {encode(secret)} here"
    assert redactor.holds_known(text)
    assert len(PLACEHOLDER.sub("", redactor.redact_text(text))) <= len("see  here") + 6


@pytest.mark.parametrize("lead", ["", "见", "见\ud800", "😀 见", "请看这里"])
@pytest.mark.parametrize("ending", ["", "春江花月夜"])
def test_a_known_value_is_found_at_any_place_in_any_script(redactor, lead, ending):
    secret = made_up(16) + ending
    redactor.learn([secret])
    assert redactor.find(f"{lead}{secret}。", place="prose") == [(len(lead), len(lead + secret))]


def test_a_password_of_random_letters_is_rarely_taken_for_a_word(redactor):
    passwords = {made_up(12, seed, string.ascii_lowercase) for seed in range(1000)}
    redactor.learn([*passwords, "development", "administrator"])
    assert sum(not redactor.holds_known(password) for password in passwords) <= 15
    assert not redactor.holds_known("the administrator of development")


@pytest.mark.parametrize(
    "template",
    ["user bob, password {}, port 22", "password: {} for now", "Login: admin / {}", "NAS pw: {} (since May)"],
)
@pytest.mark.parametrize(("length", "most"), [(8, 20), (12, 4)])
def test_random_letters_are_hidden_where_a_password_is_expected(redactor, template, length, most):
    passwords = [made_up(length, seed, string.ascii_lowercase) for seed in range(1000)]
    assert sum(password in redactor.redact_text(template.format(password)) for password in passwords) <= most


def test_random_letters_in_one_case_rarely_pass_for_a_word(redactor):
    tokens = [made_up(20, seed, string.ascii_lowercase) for seed in range(1000)]
    assert sum(not redactor.find(token, ("key",)) for token in tokens) <= 10
    assert not redactor.find("internationalization", ("key",))


def test_a_former_secret_is_found_by_its_placeholder(redactor):
    assert redactor.redact_text(f"was ({SECRET}).") == f"was ({SECRET})."
    redactor.remember([redactor.placeholder(SECRET), redactor.placeholder("marketing")])
    assert redactor.redact_text(f"was ({SECRET}).") == f"was ({redactor.placeholder(SECRET)})."
    assert redactor.redact_text("marketing") == "marketing"


def test_the_user_adds_patterns_and_allows_false_matches():
    redactor = Redactor(KEY, patterns=[r"badge (\d{6})"], allow=["demo-.*"])
    assert redacted(redactor, {"a": "badge 123456", "password": "demo-1"}) == {
        "a": f"badge {redactor.placeholder('123456')}",
        "password": "demo-1",
    }


def test_a_fingerprint_keeps_only_the_structure(redactor):
    one, none = redactor.placeholder("1"), redactor.placeholder("None")
    assert redactor.fingerprint_value({"a": [1, None]}) == {"a": [one, none]}


def test_a_fingerprint_hides_a_secret_key_and_notes_a_secret_value(redactor):
    fingerprint = redactor.fingerprint_value({"tokens": {SECRET: 1}, "password": "tiger lamp"})
    assert list(fingerprint["tokens"]) == [redactor.placeholder(SECRET)]
    assert set(redactor.found.values()) == {SECRET, "tiger lamp"}


PIECES = [
    LOOKALIKE,
    LOOKALIKE.replace("t.", "t~."),
    "<secret",
    "password: ",
    "token=",
    SECRET,
    "://",
    *"\"'\\\n@:%{}|",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)


@given(texts, st.sampled_from(["value", "env", "secret", "prose"]))
def test_filling_undoes_replacing(text, place):
    redactor = Redactor(KEY)
    spans = redactor.find(text, ("password",), place=place)
    assert fill(redactor.replace(text, spans), redactor.found.__getitem__) == text
    for shaped in PLACEHOLDER.finditer(text):
        assert all(end <= shaped.start() or start >= shaped.end() for start, end in spans)


@given(texts, texts)
def test_a_token_is_hidden_whatever_surrounds_it(before, after):
    body = made_up(36, 7)
    assert body[:10] not in Redactor(KEY).redact_text(f"{before} gh{'p'}_{body} {after}")
