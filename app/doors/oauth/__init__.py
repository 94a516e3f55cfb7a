"""The OAuth door: the library at `/authed/mcp`, and the authorization server for it."""
