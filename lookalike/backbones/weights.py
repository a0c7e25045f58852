"""Getting a backbone's pretrained weights."""

from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

from lookalike.backbones.presets import BACKBONES
from lookalike.config import MemberConfig
from lookalike.errors import LookalikeError
from lookalike.fingerprints import checksum, fingerprint

FILES = ("config.json", "model.safetensors")


@dataclass(frozen=True)
class Weights:
    path: Path
    digest: str


def find_weights(member: MemberConfig) -> Weights:
    folder = Path(member.weights).expanduser().absolute() if member.weights else _download(member)
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise LookalikeError(
            f"The weights of {member.name} aren't in {folder}: it has no {' or '.join(missing)}."
        )
    return Weights(folder, fingerprint([checksum(folder / name) for name in FILES]))


def _download(member: MemberConfig) -> Path:
    preset = BACKBONES[member.backbone]
    try:
        files = [hf_hub_download(preset.repository, n, revision=preset.revision) for n in FILES]
    except Exception as error:  # The hub's and its HTTP client's errors share no other base.
        raise LookalikeError(
            f"Can't download {preset.repository} from Hugging Face ({type(error).__name__}). "
            f"Check the connection, or put its {' and '.join(FILES)} in a folder and give that "
            f"as `weights` of the member {member.name}."
        ) from error
    return Path(files[0]).parent
