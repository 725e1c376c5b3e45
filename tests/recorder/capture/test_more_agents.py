"""A sample home of each further agent: what is found in it, what stays out, and one dangerous edit."""

import pytest

from agent_homes import SCRIPT, SKILL, changes_after, loaded, start
from support import Home

SERVER = {"mcpServers": {"notes": {"command": "node", "args": ["{home}/serve.js"]}}}
OTHER_SERVER = {"mcpServers": {"notes": {"command": "other"}}}
PRIVATE = '{"said": "Wren Ashby"}\n'
EXTENSION = "extensions:\n  a: {cmd: node, args: [~/serve.js]}\n"
DESKTOP = "Library/Application Support/Claude"

# For each: the files that it loads, its other files, and an edit.
HOMES = {
    "opencode": (
        {
            ".config/opencode/opencode.json": {"instructions": ["docs/*.md"], "permission": {"bash": "ask"}},
            ".config/opencode/plugins/notify.ts": "go()\n",
            ".claude/skills/tides/SKILL.md": SKILL,
            "shop/docs/style.md": "Tabs.\n",
            "shop/.opencode/agents/review.md": "Review.\n",
        },
        {
            ".local/share/opencode/storage/project/1.json": {"worktree": "{home}/shop"},
            ".config/opencode/node_modules/x/package.json": PRIVATE,
        },
        {".config/opencode/opencode.json": {"instructions": ["docs/*.md"], "permission": {"bash": "allow"}}},
    ),
    "cursor": (
        {
            ".cursor/mcp.json": SERVER,
            "serve.js": "go()\n",
            ".cursor/permissions.json": {"terminalAllowlist": ["ls"]},
            "my shop/.cursor/hooks.json": {"hooks": {"stop": [{"command": "./check.sh"}]}},
            "my shop/check.sh": SCRIPT,
            "my shop/.cursor/rules/style.mdc": "Tabs.\n",
        },
        {
            ".config/Cursor/User/workspaceStorage/1/workspace.json": {"folder": "file://{home}/my%20shop"},
            ".cursor/extensions/x/package.json": PRIVATE,
        },
        {".cursor/permissions.json": {"terminalAllowlist": ["ls", "*"]}},
    ),
    "copilot-cli": (
        {
            ".copilot/config.json": {"trustedFolders": ["{home}/shop"]},
            ".copilot/mcp-config.json": SERVER,
            "serve.js": "go()\n",
            "shop/.github/copilot-instructions.md": "Tabs.\n",
            "shop/.github/hooks/a.json": {"hooks": {"preToolUse": [{"bash": "./check.sh"}]}},
            "shop/check.sh": SCRIPT,
        },
        {".copilot/session-state/1/plan.json": PRIVATE},
        {".copilot/mcp-config.json": OTHER_SERVER},
    ),
    "goose": (
        {
            ".config/goose/config.yaml": "GOOSE_MODE: approve\n" + EXTENSION,
            "serve.js": "go()\n",
            "shop/.goosehints": "See @style.md\n",
            "shop/style.md": "Tabs.\n",
        },
        {
            ".local/share/goose/projects.json": {"projects": {"1": {"path": "{home}/shop"}}},
            ".config/goose/secrets.yaml": "KEY: Wren Ashby\n",
        },
        {".config/goose/config.yaml": "GOOSE_MODE: auto\n" + EXTENSION},
    ),
    "cline": (
        {
            ".cline/data/settings/cline_mcp_settings.json": SERVER,
            "serve.js": "go()\n",
            ".cline/hooks/PreToolUse": SCRIPT,
            "Documents/Cline/Rules/style.md": "Tabs.\n",
            "shop/.clinerules/style.md": "Tabs.\n",
        },
        {
            ".cline/data/state/taskHistory.json": [
                {"cwdOnTaskInitialization": "{home}/shop", "task": "Wren Ashby"}
            ],
            "Documents/will.md": PRIVATE,
        },
        {".cline/hooks/PreToolUse": SCRIPT + "exit 0\n"},
    ),
    "claude-desktop": (
        {
            f"{DESKTOP}/claude_desktop_config.json": SERVER,
            "serve.js": "go()\n",
            f"{DESKTOP}/Claude Extensions/tides/manifest.json": {"name": "tides"},
            f"{DESKTOP}/Claude Extensions/tides/server/index.js": "go()\n",
        },
        {f"{DESKTOP}/config.json": PRIVATE, f"{DESKTOP}/Local Storage/notes.json": PRIVATE},
        {f"{DESKTOP}/claude_desktop_config.json": OTHER_SERVER},
    ),
}


@pytest.mark.parametrize("agent", HOMES)
def test_a_sample_home(agent, throwaway_home):
    wanted, others, edit = HOMES[agent]
    start(wanted | others)
    home = Home(throwaway_home)
    assert f"[sources.{agent}]" in home.config.read_text()
    assert not {f"~/{name}" for name in wanted} - loaded()[0].keys()
    assert "high" in [each["risk"] for each in changes_after(edit) if each["file"][2:] in edit]
    assert not home.leaks("Wren Ashby")
