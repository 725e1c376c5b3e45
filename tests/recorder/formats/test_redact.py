import pytest

from knowngood.formats.formats import parse
from knowngood.formats.redact import redact, unredact
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_filters.secrets.redactor import Redactor

WORD = "q7Rz" + "Lm29xKp4" + "Vw8tYb3N"
TOKEN = "gh" + "p_" + WORD + "c5HdJ6fGs1AeU0iO"
PEM = ["-----BEGIN PRIVATE " + "KEY-----", WORD * 3, WORD + "==", "-----END PRIVATE " + "KEY-----"]
LOOKALIKE = "<secret.abcd.0123456789ab>"


@pytest.fixture
def redactor():
    return Redactor(b"k" * 32)


# Each secret stands between « and ».
CASES = [
    ("json", f'{{"model": "m",  "password":"«{WORD}»"}}'),
    ("json", f'{{"password": "«{WORD}\\"\\\\\\n{WORD}»"}}'),
    ("json", f'{{"note": "a\\tb \\u00e9 \\ud83d\\ude00 «{TOKEN}» c"}}'),
    ("json", f'{{"password": "«{WORD}»", "password": ""}}'),
    ("json", f'{{"a": {{"password": "«{WORD}»"}}, "a": 1}}'),
    ("json", f'{{"«{TOKEN}»": 1}}'),
    ("json", f'{{"args": ["--verbose", "--api-key", "«{WORD}»"]}}'),
    ("json", f'{{"inner": "{{\\"password\\": \\"«{WORD}»\\"}}"}}'),
    ("json", f"{{password: '«{WORD}\\'\"»', /* «{TOKEN}»*/\n}} // «{TOKEN}»\n"),
    ("jsonl", f'{{"a": 1}}\n{{"password": "«{WORD}»"}}\n'),
    ("yaml", f"é: 😀\npassword: «{WORD}» # «{TOKEN}»\n"),
    ("yaml", "password: «48151623»\n"),
    ("yaml", f"a: {{password: '«{WORD}''x»'}}\n"),
    ("yaml", f"a: &p «{WORD}»\npassword: *p\n"),
    ("yaml", f"password: !vault «{WORD}»\n---\npassword: «{WORD}»\n"),
    ("yaml", f"a:\n\tb:\n\t\tpassword: «{WORD}»\n"),
    ("yaml", f"note: >\n  first\n  then «{TOKEN}»\n\n  last\nb: 1\n"),
    ("yaml", f'note: "first \\\n  then\n  «{TOKEN}»"\n'),
    ("yaml", "identity: |\n  «" + "\n  ".join(PEM) + "»\nb: 1\n"),
    ("yaml", f"password: «{WORD}»\npassword:\n"),
    ("toml", f"[a.b]\npassword = \"«{WORD}»\" # «{TOKEN}»\n[[c]]\n[[c]]\nd.password = '«{WORD}\\»'\n"),
    ("toml", f'a = [{{password = "«{WORD}»"}}, 1]\n'),
    ("toml", f'["«{TOKEN}»".a]\n["«{TOKEN}»".b]\n'),
    ("toml", 'identity = """\n«' + "\n".join(PEM) + '»\n"""\n'),
    ("ini", f"[s]\npassword = «{WORD}»\npassword =\n; «{TOKEN}»\n[«{TOKEN}»]\n"),
    ("env", f'PORT=80\nexport A=«{WORD}» # note\nB=\'«{WORD} "x»\'\nC="«{WORD}\\d\\"»"\n'),
    ("env", f"# OLD=«{WORD}»\n«{WORD}»\n# a note\nuse nix\n"),
    ("env", "KEY=«" + "\n".join(PEM) + "»\n"),
    ("env", 'KEY="«' + "\\n".join(PEM) + '»\\n"\n'),
    ("env", f"PORT=80\n«{WORD}{WORD}=»\n«" + "\n".join(PEM) + "»\n"),
    ("ini", "[s]\nidentity = «" + "\n    ".join(PEM) + "»\nport = 1\n"),
    ("ini", "[s]\n«" + "\n".join(PEM) + "»\nport = 1\n"),
    ("ini", f"db=postgres\\://bot\\:«{WORD}»@host/main\n"),
    ("markdown", f"---\npassword: «{WORD}»\n---\nUse «{TOKEN}».\n"),
    ("text", "key:\n«" + "\n".join(PEM) + "»\n"),
]
BROKEN = [
    ("json", f'{{"model": "small", "apiKey": "«{WORD}»", "the'),
    ("json", f'{{"model": "small", "apiKey": "«{WORD}»'),
    ("json", f'{{"args": ["--api-key", "«{WORD}»"'),
    ("json", f'{{"note": "use «{TOKEN.replace("_", chr(92) + "u005f")}»", '),
    ("yaml", f"a: [\npassword: «{WORD}»\n"),
    ("env", f'PORT=80\nA=«{WORD}»\nB="«{WORD}»\n«{WORD}»\n'),
]


def unmarked(case):
    return case.replace("«", "").replace("»", "")


def outline(case):
    """The text with each secret as one dot."""
    first, *rest = case.split("«")
    return first + "".join("•" + part.partition("»")[2] for part in rest)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("format", "case"), CASES + BROKEN)
def test_only_the_secrets_go_and_they_come_back(redactor, format, case, line_end):
    text = unmarked(case).replace("\n", line_end)
    result = redact(text, format, redactor)
    assert PLACEHOLDER.sub("•", result.text) == outline(case).replace("\n", line_end)
    assert (result.broken is not None) == ((format, case) in BROKEN)
    assert unredact(result.text, format, redactor.found.__getitem__) == text


@pytest.mark.parametrize(("format", "case"), CASES)
def test_line_ends_do_not_look_like_a_rotation(redactor, format, case):
    texts = unmarked(case), unmarked(case).replace("\n", "\r\n")
    one, other = (parse(redact(text, format, redactor).text, format) for text in texts)
    assert one == other


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{"password": 48151623}'),
        ("json", '{"password": "48151623"}'),
        ("json", f"{{{TOKEN}: 1}}"),
        ("toml", "password = 48_151_623 # c\n"),
        ("toml", f"[a.{TOKEN}]\n"),
        ("env", 'KEY="' + "\n".join(PEM) + '"\n'),
    ],
)
def test_an_unusual_spelling_is_remembered(redactor, format, text):
    redacted = redact(text, format, redactor).text
    assert PLACEHOLDER.search(str(parse(redacted, format).value))
    assert unredact(redacted, format, redactor.found.__getitem__) == text


def test_a_key_pasted_without_indentation_is_one_value(redactor):
    key = "\n".join(PEM)
    redacted = redact(f"identity = {key}\nport = 1\n", "ini", redactor).text
    assert redacted == f"identity = {redactor.placeholder(key)}\nport = 1\n"


def test_an_escape_hides_nothing(redactor):
    escaped = TOKEN.replace("_", "\\u005f")
    redacted = redact(f'{{"note": "use {escaped}!"}}', "json", redactor).text
    assert redacted == f'{{"note": "use {redactor.placeholder(TOKEN)}!"}}'


@pytest.mark.parametrize("text", [f"a: &{TOKEN} 1\n", f"a: !{TOKEN} 1\n", f"[{TOKEN}]: 1\n"])
def test_a_secret_goes_even_where_no_placeholder_is_valid(redactor, text):
    assert WORD not in redact(text, "yaml", redactor).text


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{"model": "small", "pins": {"door": ["sesame"]}}'),
        ("json", '{"model": "small", "pins": {"door": ["sesame", '),
        ("yaml", "pins:\n  door: sesame\nmodel: small\nbad: [\n"),
        ("toml", 'model = "small"\n[pins]\ndoor = "sesame"\nbad = \n'),
    ],
)
def test_a_secret_place_holds_in_a_broken_file_too(redactor, format, text):
    redacted = redact(text, format, redactor, places=["/pins/*"]).text
    assert PLACEHOLDER.sub("sesame", redacted) == text
    assert "sesame" not in redacted


@pytest.mark.parametrize("format", ["json", "yaml", "text"])
@pytest.mark.parametrize("spelling", [LOOKALIKE, LOOKALIKE.replace("<", "\\u003c")])
def test_a_lookalike_is_never_taken_for_a_placeholder(redactor, format, spelling):
    text = f'{{"note": "{spelling}"}}'
    redacted = redact(text, format, redactor).text
    assert not PLACEHOLDER.search(str(parse(redacted, format)))
    assert unredact(redacted, format, {}.__getitem__) == text


@pytest.mark.parametrize("secret", ["", "null", "a: b #c", "it's", 'say "x"', "back\\slash\\", "two\nlines"])
@pytest.mark.parametrize(
    ("format", "template"),
    [
        ("json", '{"password": "@", "n": "1"}'),
        ("yaml", "password: @\nn: '1'\n"),
        ("yaml", "{password: '@', n: '1'}"),
        ("yaml", "password: |-\n  @\nn: '1'\n"),
        ("toml", "password = '@'\nn = '1'\n"),
        ("toml", 'password = """@"""\nn = "1"\n'),
        ("env", "password=@\nn=1\n"),
        ("env", 'password="@"\nn=1\n'),
        ("env", "password='@'\nn=1\n"),
        ("ini", "password = @\nn = 1\n"),
    ],
)
def test_any_secret_fits_any_place(format, template, secret):
    filled = unredact(template.replace("@", LOOKALIKE), format, lambda _: secret)
    assert parse(filled, format).value == {"password": secret, "n": "1"}
