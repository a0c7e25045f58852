"""Asking again after a failure that may pass."""

from collections.abc import Callable

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from lookalike.catalog.sources.fetched import TransientError

BACKOFF_SECONDS = 0.5
MAX_WAIT_SECONDS = 60


def is_transient(status: int) -> bool:
    return status in (408, 429) or 500 <= status < 600


def with_retries[Result](request: Callable[[], Result], retries: int) -> Result:
    """Around a whole request: urllib3 and botocore stop retrying once the headers have come."""
    return Retrying(
        retry=retry_if_exception_type(TransientError),
        stop=stop_after_attempt(retries + 1),
        wait=_wait,
        reraise=True,
    )(request)


def _wait(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    backoff = BACKOFF_SECONDS * 2 ** (state.attempt_number - 1)
    return min(error.retry_after or backoff, MAX_WAIT_SECONDS)
