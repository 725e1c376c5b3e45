"""knowngood mcp"""

from dataclasses import replace
from importlib.util import find_spec

from knowngood.cli.app import App, Exit, command
from knowngood.model import words
from knowngood.model.errors import KnowngoodError


@command("claude mcp add knowngood -- knowngood mcp", reads=True)
def mcp(app: App) -> Exit:
    """Serve the record to an agent over MCP, read-only.

    It speaks on stdin and stdout, and shows no more than a mirror would.
    """
    if not (find_spec("mcp") and find_spec("mcp.server.mcpserver")):
        raise KnowngoodError("the MCP SDK, version 2 or later, is not installed", words.install_extra("mcp"))
    from knowngood.cli.mcp_server import build_server

    # A copy of the App has loaded no config yet, so each call sees the file as it is then.
    build_server(lambda: replace(app).reader()).run("stdio")
    return Exit.DONE
