"""Every limit of the product. Each is far above real use, and only the path that exceeds it is refused."""

# A tracked file is held in memory as bytes, as text and as values, in two versions.
FILE_BYTES = 32 * 1024 * 1024

# A file under the lfs policy is searched in memory, where a database stands several times over.
LFS_BYTES = 256_000_000

# Values are walked by recursion, a few frames a level, within Python's 1,000. Real settings stay under 20.
NESTING = 100

# Nodes of a YAML file with its aliases expanded: ten short lines of aliases can stand for a billion.
YAML_NODES = 1_000_000

# Values in a file that needs our own parser (JSON5, .env, INI), which keeps some 400 bytes for each.
LOCATED_VALUES = 1_000_000

# Values in plain JSON, which the standard library reads. A real file within FILE_BYTES has far fewer.
JSON_VALUES = 3_000_000

# Characters in a line of prose, which a change holds whole. Minified JSON is not prose, so it has no limit.
LINE_LENGTH = 4_000_000

# Rows of a table whose content is kept. They are sorted in memory.
TABLE_ROWS = 500_000

# Differences in one file or table that are judged one by one, which is slow. More are one change.
DIFFERENCES = 20_000

# Files in one source, not counting ignored folders. Each is looked at on every run.
SOURCE_FILES = 200_000

# How long a run waits for the one before it. Longer than a mirror's default time limit.
LOCK_WAIT_SECONDS = 90

# Secrets of one file that stay known, by fingerprint, after the place that named them has dropped them.
REMEMBERED_SECRETS = 1000

# Bytes in the cells of a table whose content is kept.
TABLE_BYTES = 64 * 1024 * 1024

# How long to wait for a database that is locked or never stands still, and how long all work on one may take.
DATABASE_WAIT_SECONDS = 3.0
DATABASE_SECONDS = 120.0

# Distinct values kept of a watched column (those of the newest rows), and characters kept of each.
WATCHED_VALUES = 100
WATCHED_VALUE_LENGTH = 1_000

# Bytes in a transcript line that is parsed for usage. A longer one is only counted.
USAGE_LINE_BYTES = 8 * 1024 * 1024

# Separate watches that `watch` keeps, a thread each. One covers a whole tree that holds no ignored folder.
WATCHES = 256

# References in a row, each in the file that the last one named. Agents stop their imports at five.
REFERENCES = 16

# Files, and folders, in one skill, plugin or other folder that a reference names.
LOADED_FILES = 10_000

# How much of a script is searched for the files that it runs, and the largest file that is hashed.
SCRIPT_BYTES = 256 * 1024
HASHED_BYTES = 1024 * 1024 * 1024

# How far opened projects are searched for instructions below their tops: in each, and in all of an agent's.
# An idle run pays a stat for each folder.
PROJECT_DEPTH = 4
PROJECT_FOLDERS = 100
SEARCHED_FOLDERS = 500
