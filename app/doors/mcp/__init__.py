"""The doors that speak MCP."""
