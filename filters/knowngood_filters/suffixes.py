"""What the end of a file's name says that it holds."""

SCRIPT_SUFFIXES = (
    ".sh", ".bash", ".zsh", ".fish", ".ps1", ".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts",
    ".tsx", ".rb", ".pl", ".php", ".lua", ".awk", ".jq", ".applescript", ".go",
)  # fmt: skip
MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdc")
PROSE_SUFFIXES = (*MARKDOWN_SUFFIXES, ".mdx", ".rst", ".prompt")
DATA_SUFFIXES = (".json", ".jsonc", ".json5", ".yaml", ".yml", ".toml", ".env", ".ini")
# Permission rules, written one to a line.
RULE_SUFFIXES = (".rules", ".policy", ".rego", ".cedar", ".acl")
