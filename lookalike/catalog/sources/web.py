"""Files behind HTTP links."""

from collections.abc import Iterator
from time import monotonic
from typing import Any

import requests
from pyrate_limiter import Duration, Limiter, Rate
from requests.adapters import HTTPAdapter
from urllib3 import exceptions
from urllib3.util import Retry

from lookalike.catalog.sources.fetched import (
    CHUNK,
    Fetched,
    GoneError,
    TransientError,
    UnreachableError,
    gather,
    require_within,
)
from lookalike.catalog.sources.origins import Origin, headers_by_origin
from lookalike.catalog.sources.retries import is_transient, with_retries
from lookalike.config.catalog import FetchConfig
from lookalike.errors import PhotoError

VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
# A download slower than this, once the time-out has passed, is given up.
MIN_BYTES_A_SECOND = 10_000
CUT_OFF = (exceptions.ProtocolError, exceptions.ReadTimeoutError, exceptions.SSLError)


class Web:
    def __init__(self, config: FetchConfig) -> None:
        self._timeout, self._retries = config.timeout, config.retries
        self._adapter = _RateLimitedAdapter(config)
        self._session = requests.Session()
        self._session.headers["User-Agent"] = "lookalike"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, self._adapter)

    def fetch(self, link: str, etag: str, megabytes: int) -> Fetched:
        return with_retries(lambda: self._get(link, etag, megabytes), self._retries)

    def _get(self, link: str, etag: str, megabytes: int) -> Fetched:
        validator, _, value = etag.partition(" ")
        headers = {VALIDATORS[validator]: value} if etag else {}
        try:
            with self._session.get(
                link, headers=headers, stream=True, timeout=self._timeout
            ) as got:
                if got.status_code == 304 and etag:
                    _ = got.content  # Reading it frees the connection for the next request.
                    return Fetched(None, etag)
                if got.status_code != 200:
                    raise self._refusal(got)
                require_within(got.raw.length_remaining or 0, megabytes)
                etags = (f"{key} {got.headers[key]}" for key in VALIDATORS if key in got.headers)
                return Fetched(gather(self._chunks(got), megabytes), next(etags, ""))
        # Their own messages repeat the link, and any token in it.
        except (requests.ConnectionError, requests.Timeout) as error:
            raise UnreachableError(f"the link doesn't answer ({type(error).__name__})") from None
        except CUT_OFF as error:
            raise TransientError(f"the download is cut off ({type(error).__name__})") from None
        except (requests.RequestException, exceptions.HTTPError, ValueError) as error:
            raise PhotoError(f"the link can't be fetched ({type(error).__name__})") from None

    def _refusal(self, response: requests.Response) -> PhotoError:
        reason = f"the link answers {response.status_code} {response.reason}"
        if is_transient(response.status_code):
            return TransientError(reason, _retry_after(response))
        if response.status_code in (404, 410):
            return GoneError(reason)
        origin, known = Origin.of(response.url), self._adapter.headers
        is_withheld = origin not in known and any(other.host == origin.host for other in known)
        if response.status_code in (401, 403) and is_withheld:
            reason += "; `catalog.fetch.headers` names its host, but not {}://{}:{}".format(*origin)
        return PhotoError(reason)

    def _chunks(self, response: requests.Response) -> Iterator[bytes]:
        deadline = monotonic() + self._timeout
        while chunk := response.raw.read1(CHUNK, decode_content=True):
            deadline += len(chunk) / MIN_BYTES_A_SECOND
            if monotonic() > deadline:
                raise TransientError("the link answers too slowly")
            yield chunk


class _RateLimitedAdapter(HTTPAdapter):
    """Every hop of a redirect passes here, so an origin gets its own headers and no other's."""

    def __init__(self, config: FetchConfig) -> None:
        super().__init__(pool_maxsize=config.connections)
        self._limiter = Limiter(Rate(config.requests_per_second, Duration.SECOND))
        self.headers = headers_by_origin(config.headers)

    def send(self, request: Any, *arguments: Any, **named: Any) -> requests.Response:
        self._limiter.try_acquire()
        request = request.copy()  # The next hop is made from the original.
        request.headers.update(self.headers.get(Origin.of(request.url), {}))
        return super().send(request, *arguments, **named)


def _retry_after(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except exceptions.InvalidHeader, ValueError:
        return 0
