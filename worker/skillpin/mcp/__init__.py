"""The MCP server. It keeps no state: every request reads what is served at that moment."""
