"""Command lines, in each place where an agent keeps one. All secrets are made up."""

import json
import shlex

import pytest

from knowngood.formats.redact import redact
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_filters.secrets.redactor import Redactor

WORDS = "Marten4Pier73"
TOKEN = "q7Zx2Lm9Vt4Rb8Kw3Hd6Ny1Fc5Gs"

SECRET = [
    ("openssl enc -d -in books.enc -k {}", WORDS),
    ("openssl enc -d -in books.enc -k {}", "plum tree lantern"),
    ("openssl aes-256-cbc -K {} -in a", "9f3c1a7be25d48c06a1f9e37b5d2c840"),
    ("openssl pkcs12 -in a.p12 -passout pass:{}", WORDS),
    ("ledger sync -p {} --all", WORDS),
    ("ledger sync -p {}", "marten4pier"),
    ("ledger sync -p {}", "Marten-4-Pier"),
    ("ledger sync -p {}", "m4rten&Pier!"),
    ("ledger sync -p {}", "Marten@2031"),
    ("ledger sync -p {}", "xkqzvbnwjdpf"),
    ("ledger sync -p {}", "m(4]Zq<2/Lm"),
    ("ledger sync -p {}", "Möwe4Pier73"),
    ("ledger sync -s {}", "marten4pier73"),
    ("ledger sync -k {}", "3f2504e0-4f89-41d3-9a0c-0305e82c3301"),
    ("ledger sync -t {}", "9f3c1a7be25d48c06a1f9e37b5d2c8409f3c1a7b"),
    ("lftp -u bob,{} host", WORDS),
    ("ledger sync -p{}", WORDS),
    ("ledger sync -p={}", WORDS),
    ("ledger sync -x {}", WORDS),
    ("ledger sync -t {}", TOKEN),
    ("ledger sync -t {}", "q7Zx2Lm9/Vt4Rb8Kw+3Hd6Ny1Fc5Gs=="),
    ("ledger sync --unseal {}", WORDS),
    ("ledger sync --unseal={}", TOKEN),
    ("ledger sync --key {}", WORDS),
    ("ledger -u bob -p {}", "lanterns"),
    ("ledger login -p {}", "plum-tree-lantern"),
    ("ledger login bob {}", WORDS),
    ("ledger -c bob:{} pull", WORDS),
    ("rpcclient -U bob%{} host", WORDS),
    ("keytool -list -storepass {}", WORDS),
    ("snmpwalk -v3 -A {} host", WORDS),
    ("cache-cli -h db AUTH {}", WORDS),
    ("ssh box 'ledger -z {}'", WORDS),
    ("xfreerdp -f /u:bob /p:{}", WORDS),
]
# With no option and no telling word, only its place shows that it is a command.
BARE = [
    ("ledger unlock {}", "marten73"),
    ("broker add_user bob {}", "marten73"),
    ("ledger open books {}", WORDS),
    ("notify send {}", TOKEN),
    ("echo {} | ledger open", WORDS),
]

ORDINARY = [
    "pytest -k test_login_v2 -p no:cacheprovider",
    "pytest -k TestOAuth2Flow",
    "grep -r Base64Encoder src",
    "grep -w Sha256Hasher src/Utf8Reader.java",
    "docker run -u root -p 8080:80 -w /srv/app -t shop:v2 ubuntu:22.04",
    "docker compose -p shop-staging-2 up",
    "docker logs 3f9a1c7be25d",
    "mkdir -p build/x86_64",
    "mkdir -p reports2031",
    "sudo -u bob mkdir -p uploads",
    "journalctl -u nginx -p warning",
    "psql -U bob -p 5432 orders",
    "git log -p 9f3c1a7be25d48c06a1f9e37b5d2c8409f3c1a7b",
    "git checkout -b feature/SHOP-1234-Checkout2",
    "git commit -m 'Fix the login page'",
    "ssh -i ~/.ssh/id_ed25519 -o StrictHostKeyChecking=no deploy@web01.example.com",
    "ssh-keygen -t ed25519",
    "ffmpeg -i in.mp4 -c:v libx264 -pix_fmt yuv420p -s 1920x1080 out.mp4",
    "java -Xmx2048m -XX:MaxRAMPercentage=75 -jar app.jar",
    "serve -m Qwen2.5-Coder-32B-Instruct --model Hermes3Large70B",
    "npx -y @acme/server-files@2031.1.14 /srv/Data2031",
    "uvx -p python3.12 mcp-server-time --local-timezone=Europe/Berlin",
    "kubectl logs -n prod web-7d9f8b6c5-x2k4j",
    "aws ec2 stop-instances --instance-ids i-0a1b2c3d4e5f67890",
    "sheets read --sheet-id 1BxiMVs0XRA5nFMdKvBdBZjgmUUq",
    "date -u +%Y-%m-%dT%H:%M:%SZ -d 2031-01-05T10:00:00Z",
    "iconv -f ISO-8859-1 -t UTF-8",
    "openssl enc -d -aes-256-cbc -pbkdf2 -in books.enc -k $BOOKS_PASS",
    "gh auth login -p https -h github.com",
    "tmux new -s session1 -t worker01",
    "grep -P '^[A-Z]{3}-[0-9]+x' notes",
    "pytest -k 'test_Parse[Py3]'",
    "gh secret list --repo shop2031",
    "docker build -t shop:2031.1 .",
    "cargo test -p serde_json",
]

PLACES = {
    "allow list": lambda line: (json.dumps({"permissions": {"allow": [f"Bash({line})"]}}), "json"),
    "allowed prefix": lambda line: (json.dumps({"allowed": [f"run_shell_command({line}:*)"]}), "json"),
    "hook": lambda line: (json.dumps({"hooks": [{"type": "command", "command": line}]}), "json"),
    "tool server": lambda line: (json.dumps({"command": "env", "args": shlex.split(line)}), "json"),
    "list of commands": lambda line: (f"command_allowlist:\n  - {json.dumps(line)}\n", "yaml"),
    "script": lambda line: (f"#!/bin/sh\nset -e\n{line}\n", "text"),
    "note": lambda line: (f"Open it with `{line}`, then wait.\n", "markdown"),
    "rule": lambda line: (
        f'prefix_rule(pattern={shlex.split(line)}, decision="allow")\n',
        "text",
    ),
}
FREE_TEXT = ("script", "note", "rule")


def hidden_in(place, line):
    redactor = Redactor(b"k" * 32)
    text = redact(*PLACES[place](line), redactor).text
    return {redactor.found[each] for each in PLACEHOLDER.findall(text)}


@pytest.mark.parametrize(("line", "secret"), SECRET)
def test_a_password_is_hidden_and_nothing_else(line, secret):
    line = line.format(secret if "'" in line else shlex.quote(secret))
    assert {place: hidden_in(place, line) for place in PLACES} == {place: {secret} for place in PLACES}


@pytest.mark.parametrize(("line", "secret"), BARE)
def test_where_a_command_is_expected_a_made_up_word_needs_no_option(line, secret):
    places = PLACES.keys() - FREE_TEXT
    assert {each: hidden_in(each, line.format(secret)) for each in places} == {
        each: {secret} for each in places
    }


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_arguments_stay_readable(line):
    assert {place: found for place in PLACES if (found := hidden_in(place, line))} == {}
