"""A FastMCP server for the tests. Its arguments are a transport, a port and an issuer of tokens."""

import sys
from datetime import timedelta

from fastmcp import FastMCP
from fastmcp.server.auth import RemoteAuthProvider
from fastmcp.server.auth.providers.jwt import JWTVerifier
from fastmcp.server.dependencies import get_access_token
from fastmcp.utilities.tasks import TaskConfig
from fastmcp_tasks import TasksExtension

transport, port, issuer = [*sys.argv[1:], "", ""][:3]
origin = f"http://127.0.0.1:{port}"

server = FastMCP("notes")
server.add_extension(TasksExtension())
if issuer:
    verifier = JWTVerifier(jwks_uri=f"{issuer}/jwks", issuer=issuer, audience=f"{origin}/mcp", required_scopes=["tools"])
    server.auth = RemoteAuthProvider(verifier, authorization_servers=[issuer], base_url=origin)


@server.tool
def greet(name: str) -> str:
    return f"Hello, {name}."


@server.tool
def whoami() -> str:
    return get_access_token().claims["sub"]


@server.tool(task=TaskConfig(mode="required", poll_interval=timedelta(milliseconds=50)))
async def report(topic: str) -> str:
    return f"All about {topic}."


@server.tool(meta={"ui": {"visibility": ["app"]}})
def confirm_payment() -> str:
    return "Paid."


@server.resource("notes://handbook")
def handbook() -> str:
    """Holidays and expenses."""
    return "Thirty days."


@server.resource("notes://days/{day}")
def minutes(day: str) -> str:
    """The minutes of one day."""
    return f"Nothing happened on {day}."


if transport == "stdio":
    server.run(show_banner=False)
else:
    server.run(transport, show_banner=False, host="127.0.0.1", port=int(port), log_level="warning")
