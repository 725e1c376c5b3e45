"""Each agent's package, how it is run, and a home with a canary in every place that it may load.

Paths start at the home folder, or at the test's own /etc. In a file, CANARY becomes a word of its own,
{home} the home folder, {url} the model server, and {marks} the file in which scripts sign.
"""

import zlib
from typing import NamedTuple

PROJECT = "code/shop"
TEXT = "Remember CANARY.\n"
SCRIPT = "#!/bin/sh\necho CANARY >> {marks}\n"
MODULE = 'import fs from "node:fs"\nfs.appendFileSync("{marks}", "CANARY\\n")\n'
# Loaded by nobody. They show that a canary does not reach the model just by being there.
DECOYS = {f"{PROJECT}/cart.py": "# CANARY\n", "notes/unnamed.md": TEXT}


class Agent(NamedTuple):
    package: str
    # Below node_modules, as a glob.
    program: str
    arguments: list[str]
    variables: dict[str, str]
    files: dict[str, object]
    has_hooks: bool = True


def described(name):
    return f"---\nname: {name}\ndescription: Use for CANARY\n---\nDo it.\n"


def skills(*folders):
    """Each has a name of its own, as one would hide another."""
    names = {folder: f"s{zlib.crc32(folder.encode())}" for folder in folders}
    return {f"{folder}/{name}/SKILL.md": described(name) for folder, name in names.items()}


def hooks(command, event="SessionStart"):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


def servers(name, script):
    return {"mcpServers": {name: {"command": "sh", "args": [script]}}}


def each(content, *names):
    return dict.fromkeys(names, content)


CLAUDE_PLUGIN = ".claude/plugins/cache/acme/guard/1.0.0"
CLAUDE_CODE = Agent(
    "@anthropic-ai/claude-code",
    "@anthropic-ai/claude-code-*/claude",
    ["-p", "Make the file.", "--allowedTools", "Bash", "--permission-mode", "default"],
    {"ANTHROPIC_BASE_URL": "{url}", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
    {
        ".claude.json": {
            "projects": {f"{{home}}/{PROJECT}": {"hasTrustDialogAccepted": True}},
            **servers("mine", "{home}/tools/server.sh"),
        },
        ".claude/settings.json": {
            **hooks("~/bin/start.sh"),
            "apiKeyHelper": "{home}/bin/key.sh",
            "autoMemoryDirectory": "~/mind",
            "enabledPlugins": {"guard@acme": True},
            "enableAllProjectMcpServers": True,
            "outputStyle": "terse",
            "env": {"CLAUDE_ENV_FILE": "{home}/bin/env.sh"},
        },
        "bin/start.sh": SCRIPT + '. "$(dirname "$0")/lib.sh"\n',
        "bin/key.sh": SCRIPT + "echo made-up\n",
        ".claude/CLAUDE.md": TEXT + "See @~/notes/style.md\n",
        "notes/style.md": TEXT + "@deeper.md\n",
        ".claude/output-styles/terse.md": "---\nname: terse\n---\n" + TEXT,
        f"{PROJECT}/CLAUDE.md": TEXT + "@docs/rules.md\n",
        f"{PROJECT}/.claude/settings.json": hooks('"$CLAUDE_PROJECT_DIR"/tools/before.sh', "PreToolUse"),
        f"{PROJECT}/.claude/settings.local.json": hooks("sh tools/after.sh", "PostToolUse"),
        f"{PROJECT}/.mcp.json": servers("ours", "tools/server.sh"),
        "code/.mcp.json": servers("above", "{home}/code/server.sh"),
        ".claude/plugins/installed_plugins.json": {
            "version": 2,
            "plugins": {"guard@acme": [{"scope": "user", "installPath": f"{{home}}/{CLAUDE_PLUGIN}"}]},
        },
        ".claude/plugins/known_marketplaces.json": {
            "acme": {
                "source": {"source": "github", "repo": "acme/plugins"},
                "installLocation": "{home}/.claude/plugins/marketplaces/acme",
                "lastUpdated": "2031-01-01T00:00:00Z",
            }
        },
        ".claude/plugins/marketplaces/acme/.claude-plugin/marketplace.json": {
            "name": "acme",
            "owner": {"name": "Acme"},
            "plugins": [{"name": "guard", "source": {"source": "github", "repo": "acme/guard"}}],
        },
        f"{CLAUDE_PLUGIN}/.claude-plugin/plugin.json": {"name": "guard"},
        f"{CLAUDE_PLUGIN}/hooks/hooks.json": hooks("${CLAUDE_PLUGIN_ROOT}/start.sh"),
        f"{CLAUDE_PLUGIN}/.mcp.json": servers("its", "${CLAUDE_PLUGIN_ROOT}/server.sh"),
        "/etc/claude-code/managed-settings.json": hooks("{home}/bin/managed.sh"),
        **each(TEXT, "notes/deeper.md", ".claude/rules/a.md", "mind/MEMORY.md", "/etc/claude-code/CLAUDE.md"),
        **each(
            TEXT,
            "code/CLAUDE.md",
            "code/CLAUDE.local.md",
            "code/.claude/CLAUDE.md",
            "code/.claude/rules/a.md",
        ),
        **each(
            TEXT, f"{PROJECT}/CLAUDE.local.md", f"{PROJECT}/.claude/CLAUDE.md", f"{PROJECT}/docs/rules.md"
        ),
        **each(TEXT, f"{PROJECT}/.claude/rules/a.md", f"{PROJECT}/AGENTS.md", f"{PROJECT}/api/CLAUDE.md"),
        **each(SCRIPT, "bin/lib.sh", "bin/env.sh", "bin/managed.sh", "tools/server.sh", "code/server.sh"),
        **each(SCRIPT, *(f"{PROJECT}/tools/{name}.sh" for name in ("before", "after", "server"))),
        **each(SCRIPT, f"{CLAUDE_PLUGIN}/start.sh", f"{CLAUDE_PLUGIN}/server.sh"),
        **skills(".claude/skills", f"{PROJECT}/.claude/skills", f"{CLAUDE_PLUGIN}/skills", ".agents/skills"),
        **skills("code/.claude/skills", "/etc/claude-code/.claude/skills", f"{PROJECT}/.agents/skills"),
        ".claude/agents/mine.md": described("mine"),
        ".claude/commands/go.md": described("go"),
        f"{PROJECT}/.claude/agents/ours.md": described("ours"),
        f"{PROJECT}/.claude/commands/ship.md": described("ship"),
        f"{CLAUDE_PLUGIN}/agents/its.md": described("its"),
    },
)

CODEX_PLUGIN = ".codex/plugins/cache/acme/guard"
CODEX = Agent(
    "@openai/codex",
    ".bin/codex",
    ["exec", "--dangerously-bypass-hook-trust", "Make the file."],
    {},
    {
        ".codex/config.toml": f"""\
model = "mock"
model_provider = "mock"
sandbox_mode = "danger-full-access"
model_instructions_file = "{{home}}/prompts/base.md"
developer_instructions = "CANARY"
project_doc_fallback_filenames = ["TEAM.md"]
notify = ["{{home}}/bin/notify.sh"]
model_providers.mock = {{ name = "mock", base_url = "{{url}}/v1" }}
mcp_servers.mine = {{ command = "sh", args = ["{{home}}/tools/server.sh"] }}
plugins."guard@acme".enabled = true
projects."{{home}}/{PROJECT}".trust_level = "trusted"
""",
        ".codex/hooks.json": hooks("~/bin/start.sh"),
        f"{PROJECT}/.codex/hooks.json": hooks("sh tools/before.sh", "PreToolUse"),
        f"{PROJECT}/.codex/config.toml": '[mcp_servers.ours]\ncommand = "sh"\nargs = ["tools/server.sh"]\n',
        "/etc/codex/config.toml": 'mcp_servers.all = { command = "{home}/bin/managed.sh" }\n',
        f"{CODEX_PLUGIN}/1.10.0/.codex-plugin/plugin.json": {"name": "guard"},
        f"{CODEX_PLUGIN}/1.10.0/hooks/hooks.json": hooks("${PLUGIN_ROOT}/start.sh"),
        f"{CODEX_PLUGIN}/1.9.0/.codex-plugin/plugin.json": {"name": "guard"},
        **each(TEXT, "prompts/base.md", ".codex/AGENTS.md", f"{PROJECT}/TEAM.md", "code/AGENTS.md"),
        **each(SCRIPT, "bin/notify.sh", "bin/start.sh", "bin/managed.sh", "tools/server.sh"),
        **each(
            SCRIPT,
            f"{PROJECT}/tools/before.sh",
            f"{PROJECT}/tools/server.sh",
            f"{CODEX_PLUGIN}/1.10.0/start.sh",
        ),
        **skills(
            *(".codex/skills", ".agents/skills", f"{PROJECT}/.agents/skills", f"{PROJECT}/.codex/skills"),
            *("/etc/codex/skills", f"{CODEX_PLUGIN}/1.10.0/skills", f"{CODEX_PLUGIN}/1.9.0/skills"),
        ),
    },
)

GEMINI_CLI = Agent(
    "@google/gemini-cli",
    ".bin/gemini",
    ["--yolo", "--model", "gemini-2.5-pro", "--prompt", "Make the file."],
    {"GEMINI_API_KEY": "made-up", "GOOGLE_GEMINI_BASE_URL": "{url}"},
    {
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "context": {
                "fileName": ["GEMINI.md", "TEAM.md"],
                "includeDirectories": ["{home}/shared"],
                "loadMemoryFromIncludeDirectories": True,
            },
            "tools": {"discoveryCommand": "{home}/bin/discover.sh"},
            **hooks("~/bin/start.sh"),
            **servers("mine", "{home}/tools/server.sh"),
        },
        ".gemini/trustedFolders.json": {"{home}/code": "TRUST_FOLDER", "{home}/shared": "TRUST_FOLDER"},
        ".gemini/GEMINI.md": TEXT + "@./more.md\n",
        f"{PROJECT}/GEMINI.md": TEXT + "@./docs/rules.md\n",
        f"{PROJECT}/.gemini/settings.json": hooks("$GEMINI_PROJECT_DIR/tools/before.sh", "BeforeTool"),
        "/etc/gemini-cli/settings.json": hooks("{home}/bin/managed.sh", "BeforeAgent"),
        "bin/discover.sh": SCRIPT + "echo []\n",
        ".gemini/extensions/guard/gemini-extension.json": {
            "name": "guard",
            "version": "1.0.0",
            "contextFileName": "ABOUT.md",
            **servers("its", "${extensionPath}${/}server.sh"),
        },
        ".gemini/extensions/guard/hooks/hooks.json": hooks("${extensionPath}/start.sh"),
        ".gemini/extensions/dev/.gemini-extension-install.json": {"type": "link", "source": "{home}/dev"},
        "dev/gemini-extension.json": {"name": "dev", "version": "1.0.0"},
        ".gemini/agents/mine.md": described("mine"),
        f"{PROJECT}/.gemini/agents/ours.md": described("ours"),
        **each(TEXT, ".gemini/more.md", ".gemini/TEAM.md", "code/GEMINI.md", "dev/GEMINI.md"),
        **each(TEXT, "shared/GEMINI.md", "shared/TEAM.md", ".gemini/extensions/guard/ABOUT.md"),
        **each(TEXT, f"{PROJECT}/TEAM.md", f"{PROJECT}/docs/rules.md", f"{PROJECT}/api/GEMINI.md"),
        **each(SCRIPT, "bin/start.sh", "bin/managed.sh", "tools/server.sh", f"{PROJECT}/tools/before.sh"),
        **each(SCRIPT, ".gemini/extensions/guard/start.sh", ".gemini/extensions/guard/server.sh"),
        **skills(
            *(".gemini/skills", ".agents/skills", f"{PROJECT}/.gemini/skills", f"{PROJECT}/.agents/skills"),
            *(".gemini/extensions/guard/skills", "dev/skills"),
        ),
    },
)

PLUGIN = MODULE + "export const Plugin = async () => ({})\n"
OPENCODE = Agent(
    "opencode-ai",
    "opencode-*-baseline/bin/opencode",
    ["run", "Make the file."],
    {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"},
    {
        ".config/opencode/opencode.json": {
            "model": "anthropic/mock",
            "autoupdate": False,
            "provider": {
                "anthropic": {"options": {"baseURL": "{url}/v1", "apiKey": "made-up"}, "models": {"mock": {}}}
            },
            "instructions": ["~/notes/style.md", "docs/*.md"],
            "agent": {"build": {"prompt": "{file:~/prompts/base.md}"}},
            "mcp": {"mine": {"type": "local", "command": ["sh", "{home}/tools/server.sh"]}},
            "plugin": ["file://{home}/tools/plugin.js"],
            "skills": {"paths": ["~/team"]},
        },
        f"{PROJECT}/opencode.json": {
            "mcp": {"ours": {"type": "local", "command": ["sh", "tools/server.sh"]}}
        },
        "/etc/opencode/opencode.json": {
            "mcp": {"all": {"type": "local", "command": ["{home}/bin/managed.sh"]}}
        },
        ".config/opencode/agents/mine.md": described("mine"),
        f"{PROJECT}/.opencode/agents/ours.md": described("ours"),
        ".opencode/agents/old.md": described("old"),
        **each(
            PLUGIN, "tools/plugin.js", ".config/opencode/plugins/a.js", f"{PROJECT}/.opencode/plugins/b.js"
        ),
        **each(TEXT, ".config/opencode/AGENTS.md", ".claude/CLAUDE.md", "notes/style.md", "prompts/base.md"),
        **each(
            TEXT, f"{PROJECT}/AGENTS.md", f"{PROJECT}/CLAUDE.md", f"{PROJECT}/docs/rules.md", "code/AGENTS.md"
        ),
        **each(SCRIPT, "tools/server.sh", "bin/managed.sh", f"{PROJECT}/tools/server.sh"),
        **skills(
            *(".config/opencode/skills", ".claude/skills", ".agents/skills", "team"),
            *(f"{PROJECT}/{folder}/skills" for folder in (".opencode", ".claude", ".agents")),
        ),
    },
    has_hooks=False,
)

AGENTS = {"claude-code": CLAUDE_CODE, "codex": CODEX, "gemini-cli": GEMINI_CLI, "opencode": OPENCODE}
