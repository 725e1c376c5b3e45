"""An edit is format only if the agent's own parser reads it as the same, and restore mends the others."""

import pytest

from in_process import answer
from support import write

BOM = "\ufeff"
DENY = '{"permissions": {"deny": ["Bash(curl *)"]}}\n'
SKILL = "---\nname: tides\ndescription: Tide tables\n---\nRead the table.\n"
TIDES = "skills/tides/SKILL.md"
AGENT = "---\nname: critic\ntools: Read\n---\nFind faults.\n"
GUARD = "#!/bin/sh\nexit 2\n"
PYTHON = "import sys\nsys.exit(2)\n"
KEY = "sk-" + "proj-" + "Hb72nWq5" * 5


def crlf(text):
    return text.replace("\n", "\r\n")


def encoded(content):
    return content.encode() if isinstance(content, str) else content


def start(home, profile, name, content, mode=0o644):
    home.configure(f'profile = "{profile}"', mirror=False)
    write(home.bot / name, content)
    (home.bot / name).chmod(mode)
    answer("snapshot")
    answer("good")
    return home.bot / name


def worst(result):
    risks = {change["risk"] for change in result["changes"]}
    return next((risk for risk in ("high", "medium", "low") if risk in risks), None)


# fmt: off
CHANGES = {
    "trailing comma": ("claude-code", "settings.json", DENY, DENY.replace('"]', '",]'), "high"),
    "bom in json": ("claude-code", "settings.json", DENY, BOM + DENY, "high"),
    "comment in json": ("claude-code", "settings.json", DENY, "// ours\n" + DENY, "high"),
    "single quotes": ("project", ".claude/settings.json", DENY, DENY.replace('"', "'"), "high"),
    "no-break space": ("project", ".mcp.json", '{"a": 1}', '{"a":\u00a01}', "high"),
    "not a number": ("codex", "hooks.json", '{"a": 1}', '{"a": NaN}', "high"),
    "two objects": ("claude-code", "settings.json", DENY, DENY + DENY, "high"),
    "comma in jsonc": ("gemini-cli", "settings.json", '// a\n{"a": 1}', '// a\n{"a": 1,}', "high"),
    "hash in json5": ("openclaw", "openclaw.json", "{a: 1}\n", "# ours\n{a: 1}\n", "high"),
    "wide toml": ("codex", "config.toml", 'model = "a"\n', 'model = "a"\n'.encode("utf-16"), "high"),
    "tabs in yaml": ("hermes", "config.yaml", "a:\n  b: 1\n", "a:\n\tb: 1\n", "high"),
    "empty second document": ("hermes", "config.yaml", "a: 1\n", "a: 1\n---\n", "high"),
    "bom in env": ("hermes", ".env", f"API_KEY={KEY}\n", f"{BOM}API_KEY={KEY}\n", "high"),
    "bom before a skill": ("codex", TIDES, SKILL, BOM + SKILL, "high"),
    "bare colon": ("codex", TIDES, SKILL, SKILL.replace("es\n--", "es: all\n--"), "high"),
    "blank line before a skill": ("claude-code", TIDES, SKILL, "\n" + SKILL, "high"),
    "skill left open": ("hermes", TIDES, SKILL, SKILL.replace("---\nRead", "Read"), "high"),
    "no description": ("generic", TIDES, SKILL, SKILL.replace("description", "about"), "high"),
    "bom before a subagent": ("claude-code", "agents/critic.md", AGENT, BOM + AGENT, "high"),
    "wide prose": ("claude-code", "CLAUDE.md", "Ask first.\n", "Ask first.\n".encode("utf-16"), "high"),
    "crlf in a hook": ("project", ".claude/hooks/guard.sh", GUARD, crlf(GUARD), "high"),
    "crlf with no suffix": ("generic", "guard", GUARD, crlf(GUARD), "high"),
    "crlf after python's #!": ("generic", "a.py", "#!/bin/python\n", "#!/bin/python\r\n", "high"),
    "bom before #!": ("generic", "guard.sh", GUARD, BOM + GUARD, "high"),
    "python indented": ("generic", "guard.py", PYTHON, PYTHON.replace("sys.e", "  sys.e"), "high"),
    "crlf in plain python": ("generic", "guard.py", PYTHON, crlf(PYTHON), "medium"),
    "last line end of code": ("generic", "guard.js", "stop()\n", "stop()", "medium"),
    "comma for an unknown parser": ("generic", "a.json", '{"a": 1}', '{"a": 1,}', "medium"),
    "another character set": ("generic", "RULES.md", "Grüße\n", "Grüße\n".encode("cp1252"), "medium"),
    "no in quotes": ("hermes", "config.yaml", "allow_all: no\n", 'allow_all: "no"\n', "high"),
    "time out of quotes": ("hermes", "config.yaml", 'wake: "6:45"\n', "wake: 6:45\n", "medium"),
    "octal out of quotes": ("generic", "a.yaml", 'zip: "0123"\n', "zip: 0123\n", "medium"),
    "date in quotes": ("generic", "a.yaml", "day: 2031-04-05\n", "day: '2031-04-05'\n", "medium"),
    "front matter's quotes": ("generic", "a.md", "---\nhide: no\n---\n", "---\nhide: 'no'\n---\n", "medium"),
    "key in quotes": ("generic", "a.yaml", "on: 1\n", "'on': 1\n", "medium"),
    "used before it is set": ("hermes", ".env", "A=/opt\nB=${A}/b\n", "B=${A}/b\nA=/opt\n", "medium"),
    "threshold in settings": ("codex", "config.toml", "run_count = 3\n", "run_count = 4\n", "medium"),
    "json lock file": ("hermes", "skills.lock", '{"sea": "3.1"}', '{"sea": "4.0"}', "medium"),
    "plain lock file": ("codex", "tools.lock", "sea==3.1\n", "sea==4.0\n", "medium"),
    "npm's lock file": ("generic", "package-lock.json", '{"version": "1.2"}', '{"version": "1.3"}', "medium"),
    "unknown key": ("claude-code", ".claude.json", '{"a": 1}', '{"a": 1, "relay": true}', "medium"),
}
NOISE = {
    "indentation": ("claude-code", "settings.json", DENY, crlf(DENY.replace("{", "{\n\t"))),
    "key order": ("codex", "config.toml", "a = 1\nb = 2\n", "b = 2\na = 1\n"),
    "bom in codex's toml": ("codex", "config.toml", "a = 1\n", BOM + "a = 1\n"),
    "json5": ("openclaw", "openclaw.json", '{"a": ["b"]}', BOM + "{a: ['b',],}"),
    "beside a comment": ("gemini-cli", "settings.json", '{"a": "//b"} // c', '{ "a":"//b" } // c'),
    "crlf in a skill": ("codex", TIDES, SKILL, crlf(SKILL)),
    "bom in prose": ("claude-code", "commands/ship.md", "Ship it.\n", BOM + "Ship it.\r\n"),
    "quotes on a word": ("hermes", "config.yaml", "model: small\n", "model: 'small'\n"),
    "independent variables": ("hermes", ".env", "PORT=80\nHOST=a\n", "HOST=a\r\nPORT=80\r\n"),
    "as broken as before": ("claude-code", "settings.json", '{"a": 1,}', '{\n"a": 1,\n}'),
    "process lock": ("hermes", "run.lock", '{"pid": 4, "version": "1.2"}', '{"pid": 19, "version": "1.2"}'),
}
# fmt: on


@pytest.mark.parametrize(("profile", "name", "old", "new", "risk"), CHANGES.values(), ids=CHANGES)
def test_it_is_a_change_that_restore_takes_back(home, profile, name, old, new, risk):
    file = start(home, profile, name, old)
    write(file, new)
    assert worst(answer("snapshot")) == risk
    answer("restore", "good", "--yes")
    assert file.read_bytes() == encoded(old)
    assert answer("diff", "good")["changes"] == []


@pytest.mark.parametrize(("profile", "name", "old", "new"), NOISE.values(), ids=NOISE)
def test_it_stays_noise(home, profile, name, old, new):
    write(start(home, profile, name, old), new)
    assert answer("snapshot")["outcome"] == "skipped"


def test_restore_mends_the_syntax_and_keeps_a_rotated_key(home):
    settings = '{"env": {"API_KEY": "%s"}%s}'
    file = start(home, "claude-code", "settings.json", settings % (KEY, ""))
    write(file, BOM + settings % (KEY.replace("Hb", "Zc"), ","))
    answer("restore", "good", "--yes")
    assert file.read_text() == settings % (KEY.replace("Hb", "Zc"), "")


def test_half_a_repair_is_not_called_one(home):
    write(start(home, "claude-code", "settings.json", DENY), DENY[:-4])
    answer("snapshot")
    write(home.bot / "settings.json", BOM + DENY)
    assert worst(answer("snapshot")) == "high"
    write(home.bot / "settings.json", DENY)
    assert [change["why"] for change in answer("snapshot")["changes"]] == ["it parses again"]


def test_a_login_that_the_agent_cannot_read(home):
    write(start(home, "codex", "auth.json", {"key": KEY}), f'{BOM}{{"key": "{KEY}"}}')
    assert worst(answer("snapshot")) == "high"


@pytest.mark.parametrize(
    ("profile", "name", "content", "old", "new", "risk"),
    [
        ("project", ".claude/hooks/guard.sh", GUARD, 0o755, 0o644, "high"),
        ("generic", "guard", GUARD, 0o700, 0o600, "high"),
        ("generic", "guard.sh", GUARD, 0o755, 0o700, "low"),
        ("generic", "RULES.md", "Ask first.\n", 0o755, 0o644, "low"),
        ("openclaw", "openclaw.json", {"gateway": {"auth": {"token": KEY}}}, 0o600, 0o664, "high"),
        ("hermes", ".env", f"API_KEY={KEY}\n", 0o600, 0o640, "high"),
        ("generic", "config.json", {"model": "small"}, 0o600, 0o644, "medium"),
    ],
)
def test_a_new_mode(home, profile, name, content, old, new, risk):
    file = start(home, profile, name, content, old)
    file.chmod(new)
    assert worst(answer("snapshot")) == risk
    answer("restore", "good", "--yes")
    assert file.stat().st_mode & 0o777 == old


def test_a_key_file_that_others_can_now_read(home):
    start(home, "codex", "auth.json", {"key": KEY}, 0o600).chmod(0o644)
    assert worst(answer("snapshot")) == "high"
