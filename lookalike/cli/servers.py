"""Commands that listen on a port."""

import os
import socket
import sys
from ipaddress import ip_address
from typing import Any

import click

from lookalike.cli import options
from lookalike.errors import LookalikeError
from lookalike.service.origins import parse_origin

LOOPBACK = "127.0.0.1"


@click.command()
@click.option("--host", default=LOOPBACK, help="Any but loopback needs $LOOKALIKE_API_KEY.")
@options.port(8000)
@click.option("--workers", default=1, type=click.IntRange(1, 256), help="Processes that answer.")
@click.option("--cores", type=click.IntRange(1), help="For all workers, if not all the machine's.")
@click.option("--queue", default=32, type=click.IntRange(1), help="Queries a worker holds at once.")
@options.hide
@options.rules
@click.option(
    "--allow-origin",
    metavar="ORIGIN",
    multiple=True,
    callback=lambda context, option, texts: tuple(map(parse_origin, texts)),
    help="A site whose pages may call the service (CORS). Repeat it for several.",
)
@click.option("--log-queries", is_flag=True, help="Keep searches' vectors, for refresh to check.")
@options.name
@options.version
def serve(host: str, port: int, **settings: Any) -> None:
    """Serve the champion or another version over HTTP, with a page to try it on.

    The files of --hide and --rules are read again as they change.
    """
    run_service(host, port, "photo.jpg", **settings)


@click.command()
@options.port(5000)
def ui(port: int) -> None:
    """Open the MLflow UI on these runs."""
    from lookalike.api.redirect import redirect_output
    from lookalike.progress import say
    from lookalike.tracking.connection import has_runs, tracking_uri

    if not has_runs():
        raise LookalikeError("No runs yet. Run `lookalike train CATALOG` or `lookalike demo`.")
    if tracking_uri().startswith(("http://", "https://")):
        click.echo("These runs are on your MLflow server, which has the UI.")
        return
    listen(LOOPBACK, port).close()
    settings = {
        "MLFLOW_BACKEND_STORE_URI": tracking_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Several idle processes, for LLM features.
    }
    command = ["-m", "mlflow", "server", "--host", LOOPBACK, "--port", str(port), "--workers", "1"]
    command += ["--uvicorn-opts", "--log-level warning"]
    with redirect_output("ui") as log:
        say(f"In a moment: http://{LOOPBACK}:{port}/#/experiments?workflowType=machine_learning")
        say(f"Ctrl-C stops it. Its log is {log}")
        os.execve(sys.executable, [sys.executable, *command], os.environ | settings)


def run_service(host: str, port: int, example: str, name: str, **given: Any) -> None:
    # A query's small sums gain nothing from threads, whose waiting would slow the backbones.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # Arrow's own allocator keeps some of each version's memory after a swap.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # The registry is asked every few seconds anyway, and an outage should show.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")

    from lookalike.cli.workers import run_workers
    from lookalike.index.merchandising import Merchandising
    from lookalike.release.folder import check_release, read_release
    from lookalike.service.settings import ServiceSettings
    from lookalike.tracking.registry import Registry

    registry = Registry(name)
    settings = ServiceSettings(name=name, **given)
    version = registry.find(settings.version)
    with listen(host, port) as listener:
        is_open = not ip_address(listener.getsockname()[0]).is_loopback
        if is_open and not os.environ.get("LOOKALIKE_API_KEY"):
            raise LookalikeError(f"Set LOOKALIKE_API_KEY to serve on {host}: others can reach it.")
        # A worker that failed at these would be started anew forever.
        check_release(registry.folder(version))
        if settings.hide or settings.rules:
            table = read_release(registry.folder(version)).products
            Merchandising(settings.hide, settings.rules, table.matching)
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        greeting = (
            f"Serving version {version.version}. Open {address} or try:\n"
            f"  curl -F photo=@{example} '{address}/v1/search?k=3'\n"
            "Ctrl-C stops it."
        )
        run_workers(settings, listener, greeting)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise LookalikeError(f"Can't listen on {host}, port {port}: {error.strerror}.") from None
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
