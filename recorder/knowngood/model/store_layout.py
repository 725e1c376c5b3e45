"""What lies where in the store's folder."""

# Of the store, its journal and its records.
FORMAT = 1

IDENTITY = "store.json"
KEY = "fingerprint.key"
HISTORY = "history.git"
JOURNAL = "journal.db"
HIDDEN = "purged-values"
DELIVERED = "delivered.json"
FOUND = "found.json"
LOCK = "lock"
CHECKS_LOCK = "checks.lock"
OUTBOX_LOCK = "outbox.lock"
TASKS = "tasks"

# All of this can be deleted at any time.
CACHE = "cache"
FILE_CACHE = "cache/files"
COMPARISONS = "cache/comparisons"
INDEX = "cache/index.db"
IDLE_NOTE = "cache/idle"
MIRROR_STAMPS = "cache/mirror"
VALID_CONFIG = "cache/valid-config"
