"""Prometheus metrics, summed over the workers through files in $PROMETHEUS_MULTIPROC_DIR."""

from time import perf_counter

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

REQUESTS = Counter("lookalike_requests", "Requests answered.", ["route", "status"])
SECONDS = Histogram("lookalike_request_seconds", "Time to answer.", ["route"])
PHOTOS = Counter("lookalike_photos", "Photos answered.", ["unsure"])
VERSION = Gauge("lookalike_version", "The release being served.", multiprocess_mode="mostrecent")
FAILING = Gauge(
    "lookalike_failing", "1 while a task fails.", ["task"], multiprocess_mode="mostrecent"
)
UNMATCHED = Gauge(
    "lookalike_hidden_unmatched", "Hidden ids that match nothing.", multiprocess_mode="mostrecent"
)

UNMATCHED_RULES = Gauge(
    "lookalike_rules_unmatched",
    "Rules' entries that match nothing.",
    multiprocess_mode="mostrecent",
)
# Any other path counts as "other": callers must not be able to add series.
ROUTES = ("tag", "search", "explain", "preview", "similar", "thumbnail")


def exposition() -> bytes:
    MultiProcessCollector(registry := CollectorRegistry())
    return generate_latest(registry)


class Measured:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope.get("path", "").startswith("/v1/"):
            await self._app(scope, receive, send)
            return
        started, status = perf_counter(), 500
        route = last if (last := scope["path"].rpartition("/")[2]) in ROUTES else "other"

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            REQUESTS.labels(route, status).inc()
            if status == 200:
                SECONDS.labels(route).observe(perf_counter() - started)
