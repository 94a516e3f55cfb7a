"""A small MCP server to mount. Run it alone for stdio, or with a transport and a port."""

import os
import subprocess
import sys

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("upstream", log_level="CRITICAL")


@server.tool()
def add(a: int, b: int = 1, note: str | None = None) -> int:
    """Adds two numbers. The second has a default."""
    return a + b


@server.tool(structured_output=False)
def shout(text: str):
    print(text, file=sys.stderr, flush=True)
    return text.upper()


@server.tool()
def surroundings(context: Context) -> dict[str, dict]:
    request = context.request_context.request
    return {"environment": dict(os.environ), "headers": dict(request.headers) if request else {}}


@server.tool()
def start_child() -> int:
    """Starts a process that nothing here ends."""
    return subprocess.Popen(["sleep", "300"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).pid


@server.tool()
async def hang(context: Context):
    await context.report_progress(1, message="hanging")
    await anyio.sleep_forever()


@server.tool()
def fail():
    raise ToolError("It went wrong.")


@server.tool()
def die():
    os._exit(1)


for name in ("files.read", "files_read", "long" * 20):
    server.add_tool(lambda name=name: name, name=name, structured_output=False)

if __name__ == "__main__":
    if sys.argv[1:]:
        server.run(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]))
    else:
        server.run()
