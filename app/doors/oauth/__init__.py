"""The OAuth door: the authorization server, and the library at `/authed/mcp`."""
