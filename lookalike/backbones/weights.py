"""Getting a backbone's pretrained weights."""

from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

from lookalike.backbones.presets import BACKBONES, Hub
from lookalike.config import MemberConfig
from lookalike.errors import LookalikeError
from lookalike.fingerprints import checksum, fingerprint

FILES = ("config.json", "model.safetensors")


@dataclass(frozen=True)
class Weights:
    """Without a path, Keras gets them as it builds the network."""

    path: Path | None
    digest: str


def find_weights(member: MemberConfig) -> Weights:
    preset = BACKBONES[member.backbone]
    given = Path(member.weights).expanduser().absolute() if member.weights else None
    if isinstance(preset, Hub):
        return _hub_folder(member, given or _download(member, preset))
    return _keras_file(member, given) if given else Weights(None, member.backbone)


def _keras_file(member: MemberConfig, given: Path) -> Weights:
    files = sorted(given.glob("*.h5")) if given.is_dir() else [given]
    if len(files) != 1 or not files[0].is_file():
        raise LookalikeError(
            f"The weights of {member.name} aren't at {given}: give an .h5 file, or a folder of one."
        )
    return Weights(files[0], fingerprint(member.backbone, checksum(files[0])))


def _hub_folder(member: MemberConfig, folder: Path) -> Weights:
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise LookalikeError(
            f"The weights of {member.name} aren't in {folder}: it has no {' or '.join(missing)}."
        )
    return Weights(folder, fingerprint([checksum(folder / name) for name in FILES]))


def _download(member: MemberConfig, preset: Hub) -> Path:
    try:
        files = [hf_hub_download(preset.repository, n, revision=preset.revision) for n in FILES]
    except Exception as error:  # The hub's and its HTTP client's errors share no other base.
        raise LookalikeError(
            f"Can't download {preset.repository} from Hugging Face ({type(error).__name__}). "
            f"Check the connection, or put its {' and '.join(FILES)} in a folder and give that "
            f"as `weights` of the member {member.name}."
        ) from error
    return Path(files[0]).parent
