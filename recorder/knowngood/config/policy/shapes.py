"""What the first few kilobytes of a text show it to be."""

import re

from knowngood.config.policy import name_words
from knowngood_filters.vocabulary import words

_PEM_KEY = (
    r"(?:-{4,5} ?BEGIN [A-Z0-9 ]*(?:PRIVATE KEY|STATIC KEY|Static key)|PuTTY-User-Key-File-|AGE-SECRET-KEY-)"
)

# Inside a JSON string a quote is escaped, so these match only real keys.
_SPEAKER = (
    r'"(?i:role|type|speaker|sender|author|from)"\s*:\s*'
    r'"((?i:user|human|assistant|ai|model|gemini|gpt|bot|agent|system|developer|tool))"'
)
_SPEECH = r'"(?:content|text|parts|message|value)"\s*:'
_EXCHANGE = (
    r'"(?:prompt|user|question|input)"\s*:.*"(?:response|assistant|completion|reply|answer|output)"\s*:'
)
_CONVERSATION = r'"(?:messages|(?:chat_|conversation_)?history|conversation|turns|transcript)"\s*:\s*\[\s*\{'
_BLANK = r"\{\{|\{\w+\}"
# A chat in plain text or YAML. It starts with the user, where a prompt with examples starts with orders.
_ASKS = r"(?i)(?:messages:\s+)?(?:- role: ?(?:user|human)\s|(?-i:User|Human|USER|You): \S+)"
_ANSWERS = r"(?m)^\s*(?:- role: ?(?:assistant|ai|model)\s|(?:Assistant|ASSISTANT|AI|Bot): )"
_SESSION = r'(?i)"(?:session|thread|conversation|message|trace)_?id"\s*:'
_TIME_KEY = r'(?i)"(?:ts|t|at|time|@?timestamp|asctime|datetime)"\s*:'
_LOG_KEY = r'(?i)"(?:level|levelname|lvl|severity|logger|msg|event|event_type|span_id)"\s*:'

_LEVEL = r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)\b"
_STAMPED = (
    rf"(?:\[?{_LEVEL}[\]:]?\s+|(?:time|ts)=|[\d.:a-f]+ - \S+ )?[\[(\"]?"
    r"(?:(?:\d{4}[-/]\d\d[-/]\d\d|\d\d/\w{2,3}/\d{4}|(?:\w{3} )?[A-Z][a-z]{2} [ \d]\d)[T :_]?\d\d:\d\d:\d\d"
    r"|\d\d:\d\d:\d\d|1\d{9}(?:\.\d+|\d{3})?\b)\S*[ \t|,]+.*[^\W\d]{2}"
)

_SESSION_MARK = (
    r"(?i)(?:session|thread|conversation|chat)_?id"
    r'|\b(?:timestamp|ts|created\w*|started\w*|start_?time|usage)"?\s*:'
)
_SETTING = (
    r'(?im)(?:"|^)\w*(?:model|temperature|tools?|permissions?|allow|deny|provider|url|prompt|system'
    r'|instructions|max_?tokens|enabled|sandbox|approval|schedule)\w*"?\s*:'
)
_PIN = r"""(?i)version|\b(?:rev|revision|commit|sha\d*|integrity|checksum)\b|[a-z"'][ =@:"'v]+\d{1,4}\.\d"""


def is_key(text: str) -> bool:
    """Whether it starts as a private key does, or is one random-looking word and no more."""
    text = text.strip()
    if text.startswith(("----", "PuTTY", "AGE-")):
        return holds_key(text[:100])
    if len(text) < 16 or not re.fullmatch(r"[\w+/:.~$!#%&*@-]+=*", text) or "://" in text or text[0] in "/~":
        return False
    runs = re.findall(r"[A-Za-z0-9]{16,}", text)
    return any(not run.isalpha() and not re.fullmatch(r"\d+(?:T\d+Z?)?", run) for run in runs)


def holds_key(text: str) -> bool:
    """Whether a private key starts on any line, as it does after the certificates of a bundle."""
    return "KEY" in text.upper() and bool(re.search(f"(?m)^{_PEM_KEY}", text))


def is_transcript(name: str, text: str) -> bool:
    """Whether it is a list of messages, or the lines of a log."""
    text = text.lstrip()
    lines = [*filter(str.strip, text.split("\n", 40)[:40])]
    has_shape = (text.startswith(("{", "[")) and _has_messages(name, text, lines)) or (
        bool(lines) and _is_chat_or_log(name, text, lines) and not names_state(name)
    )
    return has_shape and name_words.SETTINGS_FILES.isdisjoint(words(name))


def has_settings_beside(name: str, text: str) -> bool:
    """Whether messages stand among settings, with no sign of a real session. They may then be samples."""
    if not name_words.CHAT_FILES.isdisjoint(words(name)) or re.search(r"\d{4}|[0-9a-f]{8}", name):
        return False
    if re.search(_SESSION_MARK, text):
        return False
    if not text.lstrip().startswith(("{", "[")):
        return name.endswith((".yaml", ".yml")) and bool(re.search(_SETTING, text))
    messages = re.search(_CONVERSATION, text)
    if not messages or is_json_lines_name(name):
        return False
    end = re.search(r"\}\s*\]\s*,", text[messages.end() :])
    after = text[messages.end() + end.end() :] if end else ""
    return bool(re.search(_SETTING, text[: messages.start()] + after))


def pins_versions(text: str) -> bool:
    """Whether a lock file says what is installed, and not which process holds it."""
    return bool(re.search(_PIN, text)) and not re.search(r"(?i)\bpid\b", text)


def _is_chat_or_log(name: str, text: str, lines: list[str]) -> bool:
    if re.match(_ASKS, text) and re.search(_ANSWERS, text):
        return True
    if _is_json_lines(name, lines):
        return sum(map(_is_json_entry, lines)) * 2 >= len(lines)
    return _is_log(lines)


def names_state(name: str) -> bool:
    return not name_words.STATE_FILES.isdisjoint(words(name))


def is_json_lines_name(name: str) -> bool:
    return ".jsonl" in name.lower() or ".ndjson" in name.lower()


def _has_messages(name: str, text: str, lines: list[str]) -> bool:
    speakers = {speaker.lower() for speaker in re.findall(_SPEAKER, text)}
    if not speakers or not re.search(_SPEECH, text):
        return False
    asks, answers = speakers & {"user", "human"}, speakers - {"user", "human", "system", "developer"}
    if re.search(_CONVERSATION, text):
        # A question that has no answer yet is a chat too, unless it is a template for one.
        return bool(asks and (answers or (speakers == asks and not re.search(_BLANK, text))))
    if text[0] == "{" and not _is_json_lines(name, lines) and not re.match(r'\{\s*"role"', text):
        return False
    # Alone, `"type": "user"` may be the kind of a memory, and `"role": "system"` a prompt.
    by_role = re.search(r'"role"\s*:\s*"(?:user|human|assistant|model)"', text)
    if speakers & {"human", "ai", "assistant"} and not names_state(name):
        return True
    return bool(by_role or (asks and answers) or (text[0] == "{" and re.search(r'"role"\s*:', text)))


def _is_json_lines(name: str, lines: list[str]) -> bool:
    return (len(lines) > 1 or is_json_lines_name(name)) and all(line.startswith("{") for line in lines)


def _is_json_entry(line: str) -> bool:
    is_log = re.search(_TIME_KEY, line) and re.search(_LOG_KEY, line)
    return bool(is_log or re.search(_SESSION, line) or re.search(_EXCHANGE, line))


def _is_log(lines: list[str]) -> bool:
    """One or two stamped lines may be a status, unless they give a log level."""
    flush = [line for line in lines if not line[0].isspace()]
    stamped = [line for line in flush if ":" in line or line[0] == "1" if re.match(_STAMPED, line)]
    if len(stamped) < 3:
        return len(stamped) == len(flush) and all(re.search(_LEVEL, line) for line in stamped)
    return len(stamped) * 2 > len(flush)
