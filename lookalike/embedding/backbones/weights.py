"""Getting a backbone's pretrained weights."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

from lookalike.config.backbones import BACKBONES, DETECTOR, Hub
from lookalike.errors import LookalikeError
from lookalike.storage.checksums import checksum
from lookalike.storage.fingerprints import fingerprint
from lookalike.storage.home import home
from lookalike.storage.moves import all_moves

FILES, TOKENIZER = ("config.json", "model.safetensors"), "tokenizer.model"
DETECTOR_FILES = ("model.safetensors", "vocab.json", "merges.txt")


@dataclass(frozen=True)
class Weights:
    """Without a path, Keras gets them as it builds the network."""

    path: Path | None
    digest: str


def find_weights(member: str, backbone: str, path: str | None) -> Weights:
    preset, given = BACKBONES[backbone], _moved(path)
    if isinstance(preset, Hub):
        names = (*FILES, TOKENIZER) if preset.aligned_width else FILES
        folder = given or _download(preset, names, f"`weights` of the member {member}")
        return _hub_folder(member, folder, names)
    return _keras_file(member, backbone, given) if given else Weights(None, backbone)


def find_detector_weights(path: str | None) -> Weights:
    folder = _moved(path) or _download(DETECTOR, DETECTOR_FILES, "`detector_weights`")
    return _hub_folder("the detector", folder, DETECTOR_FILES)


def _moved(path: str | None) -> Path | None:
    """A release names weights where they lay when it was made."""
    return Path(all_moves(home()).given(path)).expanduser().absolute() if path else None


def _keras_file(member: str, backbone: str, given: Path) -> Weights:
    files = sorted(given.glob("*.h5")) if given.is_dir() else [given]
    if len(files) != 1 or not files[0].is_file():
        raise LookalikeError(
            f"The weights of {member} aren't at {given}: give an .h5 file, or a folder of one."
        )
    return Weights(files[0], fingerprint(backbone, checksum(files[0])))


def _hub_folder(member: str, folder: Path, names: Sequence[str]) -> Weights:
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise LookalikeError(
            f"The weights of {member} aren't in {folder}: it has no {' or '.join(missing)}."
        )
    return Weights(folder, fingerprint([_checksum(folder / name) for name in names]))


def _checksum(file: Path) -> str:
    """Hugging Face's cache names a large file by its SHA-256, which spares reading gigabytes."""
    blob = file.resolve()
    is_named_so = blob.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", blob.name)
    return blob.name if is_named_so else checksum(file)


def _download(preset: Hub, names: Sequence[str], key: str) -> Path:
    try:
        files = [hf_hub_download(preset.repository, n, revision=preset.revision) for n in names]
    except Exception as error:  # The hub's and its HTTP client's errors share no other base.
        raise LookalikeError(
            f"Can't download {preset.repository} from Hugging Face ({type(error).__name__}). "
            f"Check the connection, or put its {' and '.join(names)} in a folder and give that "
            f"as {key}."
        ) from error
    return Path(files[0]).parent
