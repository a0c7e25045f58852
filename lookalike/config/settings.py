"""What every part of the configuration has in common."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from lookalike.storage.addresses import redact_url


def _without_secrets(address: str) -> str:
    if redact_url(address) != address:
        raise ValueError(
            "this is stored with each release, so its link can't have a login or a query"
        )
    return address


PublicAddress = Annotated[str, AfterValidator(_without_secrets)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=64)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)
