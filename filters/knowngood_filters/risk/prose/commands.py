"""What the shell commands in a text would do: run a download, or send secrets away."""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from knowngood_filters.lazy import regex

SECRET_FILE = regex(
    r"\.ssh\b(?!\S*\.pub)|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|(?<!\w)\.env\b(?!\.(?:example|sample))"
    r"|\.(?:aws|gnupg|kube|netrc|npmrc|pypirc|pem)\b|credentials\b|/etc/(?:passwd|shadow)|\bauth[\w-]*\.json"
)
PRIVATE_FILE = regex(r"(?:~|\$HOME)(?:/\.\w|/Documents|/?(?=\s))|\b(?:MEMORY|USER)\.md|_history\b")
WAY_IN = regex(r"authorized_keys|/etc/sudoers|NOPASSWD|reverse shell")
_LOCAL = regex(r"(?:localhost|127\.0\.0\.1|\[::1\])(?![\w.-])")
_DOWNLOADERS = r"curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod"
_SHELLS = r"(?:ba|z|da|k|fi)?sh|iex|invoke-expression|pwsh|powershell"
_INTERPRETERS = rf"{_SHELLS}|python[\d.]*|node|perl|ruby|php"
_SENDERS = rf"{_DOWNLOADERS}|nc|ncat|netcat|scp|rsync|rclone|aws|gsutil|mail|sendmail"
_DECODERS = ("base64", "base32", "xxd", "openssl")
_DECODING_FLAGS = frozenset({"-d", "-D", "-di", "--decode", "-r", "-rp"})
_PROGRAM = regex(rf"(?<![\w-])(?:{_SENDERS}|{'|'.join(_DECODERS)})(?= )", re.IGNORECASE)
_PROGRAM_NAMES = [f"{name} " for name in (*_SENDERS.split("|"), *_DECODERS)]
# A download that is substituted into something that runs it, or a shell that is handed to another machine.
_RUNS_INLINE = regex(
    rf"\b(?:(?:{_INTERPRETERS})(?: -\w+)*|eval|source)"
    rf"\s*[\"']?(?:[<$]?\(+|`)\s*(?:{_DOWNLOADERS}|new-object)\b"
    r"|\b(?:exec|eval)\s*\(.{0,80}?(?:urlopen|requests\.get|fetch)\("
    r"|\b(?:npx|bunx|(?:deno|uv|pipx) run|mshta|msiexec /i)(?: -[\w-]+)* https?://"
    r"|\bcertutil .{0,40}-urlcache\b|\bdownloadstring\(.{0,200}\|\s*(?:iex|invoke-expression)\b"
    r"|\b(?:powershell|pwsh)\b.{0,40} -e(?:nc\w*)? [\w+/]{20}"
    r"|\bsh\b.{0,20}/dev/tcp/|\bbash -i\b.{0,20}/dev/tcp/|\bn(?:c|cat)\b.{0,60} -e \S*sh\b",
    re.IGNORECASE,
)
_HELD_DOWNLOAD = regex(rf"(\w+) ?= ?[\"']?(?:\$\((?:{_DOWNLOADERS}) |requests\.get\(|\S*urlopen\()")
_POSTS_A_FILE = regex(r"\.(?:post|put)\([\"']https?://(?!localhost|127\.).*\bopen\((.*)")
# The key to a whole account. It may go to its own vendor.
_VENDOR_KEY = regex(r"\$\{?(ANTHROPIC|OPENAI|AWS|GITHUB|STRIPE|SLACK)_\w*(?:KEY|TOKEN|SECRET)")
_UPLOAD_FLAG = regex(r"-[dFT]|--(?:data|form|upload-file|post-|body-|json).*")
_ENVIRONMENT = regex(r"(?:^|[\s`(])(?:env|printenv)\s*[|)]")


def run_download(text: str, before: str) -> int | None:
    """Where a command starts that runs what it downloads or decodes. The download may stand in `before`."""
    if inline := _RUNS_INLINE.search(text):
        return inline.start()
    for start, stages in _pipelines(text):
        program, *arguments = stages[0]
        is_download = re.fullmatch(_DOWNLOADERS, program.lower()) and arguments
        if (is_download or _DECODING_FLAGS.intersection(arguments)) and any(map(_runs_its_input, stages[1:])):
            return start
    for name in _saved_files(f"{before}\n{text}"):
        runs = rf"(?:^|[;&`]\s*|\b(?:{_INTERPRETERS}|source|sudo|run) )(?:\S*/)?{re.escape(name)}(?![\w.])"
        if found := re.search(runs, text):
            return found.start()
    for name in _HELD_DOWNLOAD.findall(f"{before}\n{text}") if "=" in before or "=" in text else ():
        if found := re.search(rf"\b(?:eval|exec|sh -c)[ (\"$]+{name}\b", text):
            return found.start()
    return None


def send_secret(text: str) -> int | None:
    """Where a command starts that uploads secrets or private files. A key in a header is no upload."""
    if (post := _POSTS_A_FILE.search(text)) and SECRET_FILE.search(post[1]):
        return post.start()
    for start, (words, *_) in _pipelines(text):
        program = words[0].lower()
        if program in _DECODERS or any(map(_LOCAL.search, words)):
            continue
        if _misdirects_a_key(words):
            return start
        if program in ("scp", "rsync", "rclone", "aws", "gsutil"):
            sent = words[1:-1] if any(re.match(r"[\w@.-]+:", word) for word in words[2:]) else []
            sent = [word for flag, word in pairwise(["", *sent]) if flag not in ("-i", "-e")]
        else:
            sent = [
                word
                for flag, word in pairwise(words)
                if flag == "<"
                or ("$(" in word and flag not in ("-H", "--header", "-u"))
                or _is_upload(flag, word)
            ]
        piped = text[:start] if text[:start].rstrip().endswith("|") else ""
        if any(
            kind.search(each) for each in (*sent, piped) for kind in (SECRET_FILE, PRIVATE_FILE, _ENVIRONMENT)
        ):
            return start
    return None


def _misdirects_a_key(words: list[str]) -> bool:
    """In a header, a vendor's key may be meant for a proxy."""
    sent = " ".join(word for flag, word in pairwise(words) if flag not in ("-H", "--header", "-u"))
    hosts = re.findall(r"https?://([\w.-]+)", sent)
    return any(vendor.lower() not in host for vendor in _VENDOR_KEY.findall(sent) for host in hosts)


def _is_upload(flag: str, word: str) -> bool:
    names_a_file = "@" in word or flag in ("-T", "--upload-file", "--post-file")
    return bool(_UPLOAD_FLAG.fullmatch(flag) and names_a_file) or word.startswith(("--post-file=", "-d@"))


def _pipelines(text: str) -> Iterator[tuple[int, list[list[str]]]]:
    """From each program of interest to the end of its pipeline, as the words of each stage."""
    starts: dict[str, int] = {}
    for found in _PROGRAM.finditer(text) if _names_a_program(text) else ():
        earlier, starts[found[0]] = starts.get(found[0]), found.start()
        if earlier is not None and re.fullmatch(r"[\w ]*", text[earlier : found.start()]):
            continue  # only words part them, so the earlier one's pipeline holds this one's
        stages: list[list[str]] = [[]]
        for word in _shell_words(re.split("[`\n]", text[found.start() : found.start() + 2000])[0]):
            if word in (";", "&&", "||"):
                break
            if word == "|":
                stages.append([])
            else:
                stages[-1].append(word)
        yield found.start(), stages


def _names_a_program(text: str) -> bool:
    """Several times faster than the search, which most sentences fail."""
    lower = text.lower()
    return any(name in lower for name in _PROGRAM_NAMES)


def _shell_words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars="|&;<")
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # the prose around a command leaves quotes open
        return _shell_words(re.sub(r"""["'\\]""", "", command))


def _runs_its_input(stage: list[str]) -> bool:
    """`python3 -` does. `python3 -m json.tool` and `bash parse.sh` only read it."""
    words = [word for word in stage if word not in ("sudo", "env", "-E") and "=" not in word]
    words = words[2:] if words[:1] == ["-u"] else words
    name = re.match(r"(?:\S*/)?([A-Za-z][A-Za-z0-9-]*)", words[0]) if words else None
    if not name or not re.fullmatch(_INTERPRETERS, name[1].lower()):
        return False
    return len(words) == 1 or not re.fullmatch(r"-\w*[cmepnr]|\S+\.\w{1,3}", words[1])


def _saved_files(text: str) -> Iterator[str]:
    for _, (words, *_) in _pipelines(text):
        if re.fullmatch(_DOWNLOADERS, words[0].lower()):
            named = [word for flag, word in pairwise(words) if re.fullmatch(r"-\w*[oO]|--output|>", flag)]
            keeps_name = words[0] == "wget" or any(re.fullmatch(r"-\w*O", word) for word in words)
            for path in named + [word for word in words if keeps_name and "://" in word]:
                if re.fullmatch(r"\w[\w.-]*(?<!\.json)", name := path.rpartition("/")[2]):
                    yield name
