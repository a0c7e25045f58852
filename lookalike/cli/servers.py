"""Commands that listen on a port."""

import os
import socket
import sys
from ipaddress import ip_address
from typing import TYPE_CHECKING

import click

from lookalike.cli import options
from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    from lookalike.tracking.registry import Version

LOOPBACK = "127.0.0.1"


@click.command()
@click.option("--host", default=LOOPBACK, help="Any but loopback needs $LOOKALIKE_API_KEY.")
@options.port(8000)
@options.name
def serve(host: str, port: int, name: str) -> None:
    """Answer tag and search requests over HTTP."""
    from lookalike.tracking.registry import Registry

    serve_version(Registry(name).champion(), host, port)


@click.command()
@options.port(5000)
def ui(port: int) -> None:
    """Open the MLflow UI on these runs."""
    from lookalike.cli.diversion import output_to
    from lookalike.progress import say
    from lookalike.tracking.connection import has_runs, tracking_uri

    if not has_runs():
        raise LookalikeError("No runs yet. Run `lookalike train CATALOG` or `lookalike demo`.")
    if tracking_uri().startswith(("http://", "https://")):
        click.echo("These runs are on your MLflow server, which has the UI.")
        return
    _listen(LOOPBACK, port).close()
    settings = {
        "MLFLOW_BACKEND_STORE_URI": tracking_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Several idle processes, for LLM features.
    }
    command = ["-m", "mlflow", "server", "--host", LOOPBACK, "--port", str(port), "--workers", "1"]
    command += ["--uvicorn-opts", "--log-level warning"]
    with output_to("ui") as log:
        say(f"In a moment: http://{LOOPBACK}:{port}/#/experiments?workflowType=machine_learning")
        say(f"Ctrl-C stops it. Its log is {log}")
        os.execve(sys.executable, [sys.executable, *command], os.environ | settings)


def serve_version(version: "Version", host: str, port: int, example: str = "photo.jpg") -> None:
    import uvicorn

    from lookalike.release.engine import Engine
    from lookalike.service import create_app
    from lookalike.tracking.registry import Registry

    api_key = os.environ.get("LOOKALIKE_API_KEY")
    with _listen(host, port) as listener:
        if not api_key and not ip_address(listener.getsockname()[0]).is_loopback:
            raise LookalikeError(f"Set LOOKALIKE_API_KEY to serve on {host}: others can reach it.")
        app = create_app(Engine(Registry(version.name).folder(version)), version.version, api_key)
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        click.echo(
            f"Serving version {version.version} at {address}. Stop with Ctrl-C, or try:\n"
            f"  curl -F photo=@{example} '{address}/v1/search?k=3'"
        )
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise LookalikeError(f"Can't listen on {host}, port {port}: {error.strerror}.") from None
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
