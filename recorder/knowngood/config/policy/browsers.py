"""Browser profiles, known by what they hold. They are full of sign-ins and history, and never recorded."""

from collections.abc import Callable, Collection

from knowngood.config.policy.generic import ORIGIN, SIDECAR_ENDINGS
from knowngood.model.policy import Policy, PolicyDecision

PROFILE = PolicyDecision(Policy.IGNORE, "a browser profile", ORIGIN)
DATABASE_START = b"SQLite format 3"

# Chromium's, then Firefox's. Nothing else is called so.
_SURE = frozenset({
    "Local State", "Secure Preferences", "Login Data", "Login Data For Account", "Web Data", "Top Sites",
    "Visited Links", "Network Persistent State", "TransportSecurity", "Extension Cookies", "Local Storage",
    "Session Storage", "Network Action Predictor", "DevToolsActivePort", "SingletonCookie",
    "places.sqlite", "cookies.sqlite", "key4.db", "key3.db", "cert9.db", "formhistory.sqlite",
    "webappsstore.sqlite", "sessionstore.jsonlz4", "sessionstore-backups", "compatibility.ini",
})  # fmt: skip
# A person may use these names too, so one counts only if it starts as the browser's does.
_DATABASE = (DATABASE_START,)
_LIKELY = {
    "Preferences": (b"{",),
    "Bookmarks": (b"{",),
    "History": _DATABASE,
    "Cookies": _DATABASE,
    "Favicons": _DATABASE,
    "logins.json": (b"{",),
    "prefs.js": (b"// Mozilla", b"# Mozilla", b"user_pref("),
}
# With one of these words in it, such a file needs no other beside it.
_TELLING = (
    *(b'"bookmark_bar"', b'"account_info"', b'"exit_type"', b'"content_settings"', b'"window_placement"'),
    *(b'"encryptedPassword"', b"user_pref("),
)
_OTHERS = frozenset({
    "Default", "Network", "Sessions", "Extensions", "IndexedDB", "Service Worker", "Storage", "WebStorage",
    "Local Extension Settings", "Sync Extension Settings", "Extension State", "Sync Data", "Shortcuts",
    "First Run", "Last Version", "Variations", "Crashpad", "Current Session", "Last Session", "Current Tabs",
    "Last Tabs", "SingletonLock", "SingletonSocket", "Cache", "Code Cache", "GPUCache",
    "user.js", "times.json", "extensions.json", "addons.json", "handlers.json", "containers.json",
    "xulstore.json", "signedInUser.json", "logins-backup.json", "sessionCheckpoints.json", "pkcs11.txt",
    "permissions.sqlite", "favicons.sqlite", "storage.sqlite", "content-prefs.sqlite", "bookmarkbackups",
    "datareporting",
})  # fmt: skip
# No browser writes these.
_SOMEONE_ELSES = (
    ".md",
    ".toml",
    ".yaml",
    ".yml",
    ".env",
    ".sh",
    ".py",
    "config.json",
    "settings.json",
    "mcp.json",
)

# A folder with none of these is no profile.
MARKS = _SURE | _LIKELY.keys()


def browser_entries(names: Collection[str], head: Callable[[str], bytes]) -> set[str]:
    """The entries of a folder that are a browser's: all of them, if the folder is a profile and no more.

    `head` gives the first bytes of an entry. A profile's file that was copied among an agent's own takes
    none of those with it.
    """
    if MARKS.isdisjoint(names):
        return set()
    heads = {name: head(name).lstrip() for name in _LIKELY.keys() & names}
    likely = {name for name, start in heads.items() if start.startswith(_LIKELY[name])}
    marks = _SURE.intersection(names) | likely
    own = {name for name in names if _main_name(name) in MARKS | _OTHERS}
    # Any program may keep a `logins.json`, so that alone vouches for nothing beside it.
    if len(own) < 2 or not marks - {"logins.json"}:
        return {name for name in marks if name in _SURE or any(word in heads[name] for word in _TELLING)}
    if not any(name.lower().endswith(_SOMEONE_ELSES) for name in names):
        return set(names)
    return {name for name in own if _main_name(name) in marks | _OTHERS}


def _main_name(name: str) -> str:
    for ending in (*SIDECAR_ENDINGS, ".bak"):
        name = name.removesuffix(ending)
    return name
