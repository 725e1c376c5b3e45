"""The command line, the HTML report and the MCP server. Only this layer prints or exits."""
