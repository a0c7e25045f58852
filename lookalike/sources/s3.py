"""Objects in S3, or in any store that speaks its protocol."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import boto3
from botocore import UNSIGNED, exceptions
from botocore.config import Config

from lookalike.config.catalog import FetchConfig
from lookalike.errors import LookalikeError, PhotoError
from lookalike.sources.addresses import S3
from lookalike.sources.fetched import CHUNK, Fetched, UnreachableError, gather, require_within


class Buckets:
    def __init__(self, config: FetchConfig) -> None:
        settings = Config(
            connect_timeout=config.timeout,
            read_timeout=config.timeout,
            retries={"mode": "standard", "max_attempts": config.retries},
            max_pool_connections=config.connections,
            signature_version=UNSIGNED if config.s3_anonymous else None,
        )
        with _plain_errors():
            self._client = boto3.Session().client(
                "s3", endpoint_url=config.s3_endpoint, config=settings
            )
        self._listed: dict[str, str] = {}

    def list(self, folder: str) -> list[str]:
        """The keys under a prefix, less the prefix. Their stamps are kept, to save asking."""
        bucket, key = _parts(folder)
        prefix = f"{key.rstrip('/')}/" if key else ""
        with _plain_errors():
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=bucket, Prefix=prefix
            )
            found = {o["Key"]: o["ETag"] for page in pages for o in page.get("Contents", [])}
        self._listed |= {f"s3://{bucket}/{name}": stamp for name, stamp in found.items()}
        return [name.removeprefix(prefix) for name in found if not name.endswith("/")]

    def fetch(self, address: str, stamp: str, megabytes: int) -> Fetched:
        if stamp and self._listed.get(address) == stamp:
            return Fetched(None, stamp)
        bucket, key = _parts(address)
        unless_same = {"IfNoneMatch": stamp} if stamp else {}
        with _plain_errors():
            try:
                got = self._client.get_object(Bucket=bucket, Key=key, **unless_same)
            except exceptions.ClientError as error:
                if error.response["ResponseMetadata"]["HTTPStatusCode"] == 304:
                    return Fetched(None, stamp)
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
        raise PhotoError(f"S3 answers {error.response['Error']['Code']}") from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        raise UnreachableError(f"S3 doesn't answer ({type(error).__name__})") from None
    except (exceptions.BotoCoreError, ValueError) as error:
        raise PhotoError(f"S3: {error}") from None
