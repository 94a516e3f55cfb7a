"""One list of all that a caller may use: the library, pipelines and other MCP servers."""
