"""The catalogs that the demo trains on."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from lookalike.catalog.fashion_mnist import SAMPLE_FOLDER
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config.catalog import DEMO_SAMPLE, SAMPLE
from lookalike.errors import LookalikeError, PhotoError
from lookalike.progress import say
from lookalike.storage.home import home

# Phone photos of clothes, by Alexey Grigorev and contributors; CC0.
CLOTHING_ARCHIVE = (
    "https://github.com/alexeygrigorev/clothing-dataset-small/archive/"
    "11961516512414bf9f6c150a832cfd21b54a6b54.zip"
)


def sample_folder(name: str) -> Path:
    if name == SAMPLE:
        return SAMPLE_FOLDER
    if name == DEMO_SAMPLE:
        return Path(__file__).with_name("sample_clothing") / "photos"
    if not (folder := home() / "samples" / "clothing").is_dir():
        say(f"Downloading {CLOTHING_ARCHIVE}")
        try:
            archive = Fetcher().fetch(CLOTHING_ARCHIVE, megabytes=1024).content or b""
        except PhotoError as error:
            raise LookalikeError(f"Can't download the clothing photos: {error.message}.") from None
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch, ZipFile(BytesIO(archive)) as files:
            files.extractall(scratch, [name for name in files.namelist() if name.endswith(".jpg")])
            next(Path(scratch).iterdir()).rename(folder)
    return folder
