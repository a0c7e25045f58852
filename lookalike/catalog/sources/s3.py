"""Objects in S3, or in any store that speaks its protocol."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any
from unicodedata import normalize

import boto3
from botocore import UNSIGNED, exceptions
from botocore.config import Config

from lookalike.catalog.sources.fetched import (
    CHUNK,
    Fetched,
    GoneError,
    TransientError,
    UnreachableError,
    gather,
    require_within,
)
from lookalike.catalog.sources.retries import is_transient, with_retries
from lookalike.config.catalog import FetchConfig
from lookalike.errors import LookalikeError, PhotoError
from lookalike.storage.addresses import S3

CUT_OFF = (
    exceptions.IncompleteReadError,
    exceptions.ResponseStreamingError,
    exceptions.FlexibleChecksumError,
)


class Buckets:
    def __init__(self, config: FetchConfig) -> None:
        settings = Config(
            connect_timeout=config.timeout,
            read_timeout=config.timeout,
            retries={"total_max_attempts": 1},  # `with_retries` covers the body too.
            max_pool_connections=config.connections,
            signature_version=UNSIGNED if config.s3_anonymous else None,
        )
        with _plain_errors():
            session = boto3.Session()
            self._client = session.client("s3", endpoint_url=config.s3_endpoint, config=settings)
        self._retries = config.retries
        self._listed: dict[str, str] = {}

    def list(self, folder: str) -> list[str]:
        """The keys under a prefix, less the prefix. Their etags are kept, to save asking."""
        bucket, key = _parts(folder)
        prefix = f"{key.rstrip('/')}/" if key else ""
        found = {o["Key"]: o["ETag"] for o in self._objects(bucket, prefix)}
        self._listed |= {f"s3://{bucket}/{name}": etag for name, etag in found.items()}
        return [name.removeprefix(prefix) for name in found if not name.endswith("/")]

    def fetch(self, address: str, etag: str, megabytes: int) -> Fetched:
        if etag and self._listed.get(address) == etag:
            return Fetched(None, etag)
        bucket, key = _parts(address)
        # A table that was written for a disk spells its paths as loosely as one lets it.
        loose = (normalize("NFC", key), normalize("NFD", key), re.sub("/+", "/", key))
        for spelling in dict.fromkeys((key, *loose)):
            with suppress(GoneError):
                get = partial(self._get, bucket, spelling, etag, megabytes)
                return with_retries(get, self._retries)
        raise GoneError("S3 answers NoSuchKey")

    def _objects(self, bucket: str, prefix: str) -> Iterator[dict[str, Any]]:
        """Page by page, so that a retry doesn't start a long listing over."""
        query = {"Bucket": bucket, "Prefix": prefix}

        @_plain_errors()
        def next_page() -> dict[str, Any]:
            return self._client.list_objects_v2(**query)

        while True:
            page = with_retries(next_page, self._retries)
            yield from page.get("Contents", [])
            if not page.get("NextContinuationToken"):
                return
            query["ContinuationToken"] = page["NextContinuationToken"]

    def _get(self, bucket: str, key: str, etag: str, megabytes: int) -> Fetched:
        unless_same = {"IfNoneMatch": etag} if etag else {}
        with _plain_errors():
            try:
                got = self._client.get_object(Bucket=bucket, Key=key, **unless_same)
            except exceptions.ClientError as error:
                if error.response["ResponseMetadata"]["HTTPStatusCode"] == 304:
                    return Fetched(None, etag)
                raise
            with closing(got["Body"]) as body:
                require_within(got["ContentLength"], megabytes)
                return Fetched(gather(body.iter_chunks(CHUNK), megabytes), got["ETag"])


def _parts(address: str) -> tuple[str, str]:
    place = S3.fullmatch(address)
    assert place
    return place["bucket"], place["key"]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (exceptions.NoCredentialsError, exceptions.ProfileNotFound) as error:
        raise LookalikeError(
            f"S3: {error}. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; "
            "for a public bucket, `catalog.fetch.s3_anonymous`."
        ) from None
    except exceptions.ClientError as error:
        code = error.response["Error"].get("Code")
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        if is_transient(status) or code == "RequestTimeout":  # S3 gives that one a 400.
            raise TransientError(f"S3 answers {code}") from None
        raise (GoneError if code == "NoSuchKey" else PhotoError)(f"S3 answers {code}") from None
    except CUT_OFF as error:
        raise TransientError(f"the download is cut off ({type(error).__name__})") from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        raise UnreachableError(f"S3 doesn't answer ({type(error).__name__})") from None
    except (exceptions.BotoCoreError, ValueError) as error:
        raise PhotoError(f"S3: {error}") from None
