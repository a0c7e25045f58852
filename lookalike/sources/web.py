"""Files behind HTTP links."""

import os
from collections.abc import Iterator
from string import Template
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

import requests
from pyrate_limiter import Duration, Limiter, Rate
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

from lookalike.config.catalog import FetchConfig
from lookalike.errors import LookalikeError, PhotoError
from lookalike.sources.fetched import CHUNK, Fetched, UnreachableError, gather, require_within

VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
# A download slower than this, once the time-out has passed, is given up.
LEAST_BYTES_A_SECOND = 10_000


class Web:
    def __init__(self, config: FetchConfig) -> None:
        self._timeout = config.timeout
        self._session = requests.Session()
        self._session.headers["User-Agent"] = "lookalike"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, _Courteous(config))

    def fetch(self, link: str, stamp: str, megabytes: int) -> Fetched:
        validator, _, value = stamp.partition(" ")
        asking = {VALIDATORS[validator]: value} if stamp else {}
        try:
            with self._session.get(link, headers=asking, stream=True, timeout=self._timeout) as got:
                if got.status_code == 304 and stamp:
                    _ = got.content  # Reading it frees the connection for the next request.
                    return Fetched(None, stamp)
                if got.status_code != 200:
                    raise PhotoError(f"the link answers {got.status_code} {got.reason}")
                require_within(got.raw.length_remaining or 0, megabytes)
                stamps = (f"{key} {got.headers[key]}" for key in VALIDATORS if key in got.headers)
                return Fetched(gather(self._chunks(got), megabytes), next(stamps, ""))
        # Their own messages repeat the link, and any token in it.
        except (requests.ConnectionError, requests.Timeout) as error:
            raise UnreachableError(f"the link doesn't answer ({type(error).__name__})") from None
        except (requests.RequestException, HTTPError, ValueError) as error:
            raise PhotoError(f"the link can't be fetched ({type(error).__name__})") from None

    def _chunks(self, response: requests.Response) -> Iterator[bytes]:
        deadline = monotonic() + self._timeout
        while chunk := response.raw.read1(CHUNK, decode_content=True):
            deadline += len(chunk) / LEAST_BYTES_A_SECOND
            if monotonic() > deadline:
                raise PhotoError("the link answers too slowly")
            yield chunk


class _Courteous(HTTPAdapter):
    """Every hop of a redirect passes here, so a host gets its own headers and no other's."""

    def __init__(self, config: FetchConfig) -> None:
        retry = Retry(
            config.retries,
            backoff_factor=0.5,
            status_forcelist=(408, 429, 500, 502, 503, 504),
            raise_on_status=False,
            retry_after_max=60,
        )
        super().__init__(pool_maxsize=config.connections, max_retries=retry)
        self._limiter = Limiter(Rate(config.requests_per_second, Duration.SECOND))
        self._headers = {
            host.lower(): {name: _from_environment(value) for name, value in headers.items()}
            for host, headers in config.headers.items()
        }

    def send(self, request: Any, *arguments: Any, **named: Any) -> requests.Response:
        self._limiter.try_acquire()
        place, request = urlsplit(request.url), request.copy()
        for host in (place.hostname, place.netloc):
            request.headers.update(self._headers.get(host, {}))
        return super().send(request, *arguments, **named)


def _from_environment(value: str) -> str:
    try:
        return Template(value).substitute(os.environ)
    except KeyError as error:
        raise LookalikeError(f"`catalog.fetch.headers` needs the variable {error}.") from None
    except ValueError:
        raise LookalikeError("In `catalog.fetch.headers`, write a plain $ as $$.") from None
