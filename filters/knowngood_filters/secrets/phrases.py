"""Fixed phrases that put a secret in a known position: command lines, SQL, netrc, headers."""

from collections.abc import Iterator
from typing import NamedTuple

from knowngood_filters.secrets import keywords
from knowngood_filters.secrets.names import Sensitivity, sensitivity_of
from knowngood_filters.secrets.patterns import END, START, Pattern
from knowngood_filters.secrets.randomness import is_odd_word, looks_random
from knowngood_filters.secrets.spans import Span, shifted
from knowngood_filters.secrets.values import secret_parts

# One shell word, quoted or not.
_WORD = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`\\-](?:[^\s"'`]*[^\s"'`\\),;])?))"""
_QUOTED = r"""(?:"([^"\n]+)"|'((?:[^'\n]|'')+)')"""
# Anything further along the same command, which may be continued with a backslash.
_LATER = r"(?:[ \t](?:[^\n|;&]|\\\r?\n)*?)?[ \t]"
_AFTER_COLON = r"""(?:"[^":\n]*:([^"\n]+)"|'[^':\n]*:([^'\n]+)'|[^\s"':]*:([^\s"'`]*[^\s"'`\\),;]))"""
_SERVICE = "|".join(sorted(keywords.SERVICE_FIELDS))
_USER = r"`?[\w.@-]+`?"
_LABELLED_USER = rf"[*_]*:[*_]* +{_USER}"
# "Login: bob / X", "(admin/X)"
_AFTER_USER = rf"\b(?:login|creds|credentials){_LABELLED_USER}(?: ?/ ?|:)|[ (]`?admin`? ?/ ?"
# Where a password may stand with no sign before it, so that it must be told from the next word.
BARE_PASSWORD = Pattern(
    rf"(?i)(?:\b(?:password|passwd|pw) |{_AFTER_USER})`?([a-z0-9]{{8,}})(?:[\s`,;)]|\.\B|$)"
)


class Phrase(NamedTuple):
    pattern: Pattern
    sensitivity: Sensitivity

    def secrets(self, text: str) -> Iterator[Span]:
        for start, end in self.pattern.spans(text):
            if text[start:end].lower() not in keywords.SENTENCE_WORDS:
                yield from shifted(secret_parts(text[start:end], self.sensitivity), start)


def bare_passwords(text: str) -> Iterator[Span]:
    for start, end in BARE_PASSWORD.spans(text):
        word = text[start:end]
        if (is_odd_word(word) or looks_random(word)) and not sensitivity_of(word):
            yield start, end


def _phrase(source: str, sensitivity: Sensitivity = Sensitivity.PASSWORD) -> Phrase:
    return Phrase(Pattern(source), sensitivity)


def _option(programs: str, flag: str) -> Phrase:
    return _phrase(rf"\b(?:{programs}){_LATER}{flag}{_WORD}")


COMMANDS = (
    _option(r"mysql\w*|mariadb[\w-]*|7za?|unrar|rar", "-p"),
    _phrase(rf"\bsshpass +(?:-[^p] +)*-p *{_WORD}"),
    _option(
        r"mongo(?:sh|dump|restore|import|export)?|(?:docker|podman|registry|az|oc|cf|skopeo) login", "-p[ =]*"
    ),
    _option("redis-cli|valkey-cli", "-a +"),
    _option("sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool", "-P *"),
    _option("ldap(?:search|add|modify|delete|whoami)|security add-[a-z]+-password", "-w +"),
    _option("ssh-keygen", "-[NP] +"),
    _phrase(rf"\b(?:curl|https?|xh){_LATER}(?:-[A-Za-z]*[uU] *|-a +){_AFTER_COLON}"),
    _phrase(rf"(?:^|\s)--(?:user|proxy-user|auth|basic-auth|creds)[ =]+{_AFTER_COLON}", Sensitivity.TOKEN),
    _phrase(rf"\bcurl{_LATER}-b +{_WORD}", Sensitivity.COOKIE),
    _phrase(rf"\bhtpasswd +-[A-Za-z]*b[A-Za-z]* +\S+ +\S+ +{_WORD}"),
    _phrase(rf"\s-pass(?:in|out|word)? +pass:{_WORD}"),
    _phrase(rf"\bsmbclient{_LATER}-U +[^\s%]+%{_WORD}"),
    _phrase(
        rf"\b(?:echo|printf) +(?:-n +)?{_WORD} *\|[^\n|]*(?:-stdin|--with-token|sudo -S|chpasswd|secret set)"
    ),
)

PHRASES = (
    *COMMANDS,
    _phrase(r"\b(?:[Bb]earer|BEARER)[ \t]+([\w.~+/=-]{8,}[\w=])", Sensitivity.KEY),
    _phrase(r"\bBasic[ \t]+([A-Za-z0-9+/]{16,}=*)", Sensitivity.FAINT),
    _phrase(rf"(?i)\bidentified +(?:with +\w+ +)?by +{_QUOTED}"),
    _phrase(rf"(?i)\b(?:create|alter) +(?:user|role)\b[^;\n]*? password +{_QUOTED}"),
    _phrase(rf"(?i)\bpragma +(?:re)?key *= *{_QUOTED}"),
    # netrc, on one line or several
    _phrase(rf"\b(?:machine\s+\S+\.\S+|(?:machine\s+\S+|default)\s+login\s+\S+)\s+password\s+{_WORD}"),
    # Lines of server configs and Dockerfiles, where a space does for "="
    _phrase(
        rf"(?m)^[ \t]*(?:requirepass|masterauth|password|ENV +\w*(?:PASSWORD|SECRET|TOKEN))[ \t]+{_WORD}\r?$"
    ),
    # .pgpass
    _phrase(r"(?m)^[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[\w*-]+:(\S+)"),
    # Addresses without a scheme: Go's MySQL driver, Oracle, proxies
    _phrase(r"""\w:([^\s"':/]+)@(?:tcp|unix)\("""),
    _phrase(r"""(?:jdbc:oracle:\w+:|\bsqlplus +)\w+/([^\s"']+)@"""),
    _phrase(r"""(?:^|[\s"'=])[\w.-]+:([^\s"':/@]+)@[\w-]+[.:][\w.-]""", Sensitivity.DOUBT),
    _phrase(rf"(?:\bauth ?= ?|BasicAuth|\.login)\([^,()\n]+, *{_QUOTED} *\)"),
    _phrase(rf"(?i)(?:{_AFTER_USER}|\baccount{_LABELLED_USER}(?: ?/ ?|:))`?{_WORD}", Sensitivity.DOUBT),
    _phrase(rf"(?i)\b(?:log|sign) ?in as {_USER} with `?{_WORD}", Sensitivity.DOUBT),
    # A UUID under a bare `key`, right after the service that it is for
    _phrase(
        rf"""(?i)(?:{_SERVICE})["']? ?[:=] ?\S+\s+["']?key["']? ?[:=] ?["']?([0-9a-f]+(?:-[0-9a-f]+){{4}})""",
        Sensitivity.KEY,
    ),
    _phrase(rf"\bvault login +{_WORD}", Sensitivity.DOUBT),
    # A file that is one random string and nothing else
    _phrase(rf"{START}([\w+/=-]{{20,}})\r?\n{END}", Sensitivity.FAINT),
)
