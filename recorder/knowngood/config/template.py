"""The commented text of a new config, and of the tables that are added to one."""

from knowngood.formats.toml_file.tables import inline

_HEAD = """\
# What knowngood records, and where. A line that starts with "# " and holds a key is optional:
# remove the mark to use it. A relative path starts at this file's folder.

# The history, the journal and the fingerprint key. Keep it outside every source.
store = {store}

# This machine's name in tags. It is fixed when the store is made.
{mark}name = {name}
"""

SOURCE_OPTIONS = """\
# Any source can have rules of its own. They come before its profile's, and the first match wins.
# rules = [{ match = "clients/**", policy = "local", why = "names of clients" }]
# noise = [{ match = "status.json", key = "/pools/*/waiting", why = "backlog length" }]
# signal = [{ match = "audit.json", key = "/reviewed_at" }]
"""

MIRROR_OPTIONS = """\
# A mirror holds instructions and memory, so keep it private. It may be offline for its grace.
# branch = "main"
# grace = "24h"
# timeout = "60s"
"""

OTHER_OPTIONS = """
# Agents that are installed later, and the projects that agents open, are recorded too.
[discover]
agents = true
# projects = true
# exclude = ["~/clients"]

# When the timer runs. Instead of every, you can give a crontab line: cron = "0 9 * * 1-5".
# [schedule]
# every = "15m"

# A snapshot is tagged known-good when all checks pass, or when it has stood for the settled time.
# [known_good]
# checks = [{ name = "smoke", run = ["/srv/bot/smoke.sh"], timeout = "60s" }]
# settled = "72h"
# min_gap = "24h"
# accept_high_risk = false

# Whom to tell: a command that reads JSON, Apprise URLs, and a dead-man's switch.
# [notify]
# risk = "high"
# command = ["/srv/bot/tell-me.sh"]
# urls = ["ntfys://ntfy.example.com/agents"]
# ping = "https://status.example.com/ping/knowngood"

# RE2 expressions for further secrets, and for values that only look like one.
# [secrets]
# patterns = ['acme_[a-z0-9]{32}']
# allow = ['^pk_test_']

# How long runs, receipts and command lines stay in the journal. The history is kept.
# [retention]
# journal = "30d"

# Whether hooks keep a prompt's first line as the task, and give a new session the handoff.
# [checkpoints]
# task_from_prompt = false
# handoff_on_start = false
"""


def head(store: str, name: str, *, is_chosen: bool) -> str:
    return _HEAD.format(store=inline(store), name=inline(name), mark="" if is_chosen else "# ")
