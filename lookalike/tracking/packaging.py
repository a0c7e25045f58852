"""A release as a version of an MLflow model."""

from importlib.metadata import version
from pathlib import Path
from shutil import copytree, ignore_patterns
from tempfile import TemporaryDirectory

import mlflow.pyfunc

import lookalike
from lookalike.embedding.cache import FeatureCache
from lookalike.release.contents import Release
from lookalike.release.folder import write_release
from lookalike.release.manifest import MANIFEST, Manifest
from lookalike.release.provenance import Provenance
from lookalike.release.pyfunc import SIGNATURE
from lookalike.storage.mapped import link_or_copy
from lookalike.storage.moves import local_path
from lookalike.tracking.registry import CONFIG, RELEASE_FOLDER, Registry, Version
from lookalike.tracking.runs import Run
from lookalike.tracking.shared_files import SharedFiles

QUERY_PACKAGES = (
    "click",
    "faiss-cpu",
    "mlflow",
    "numpy",
    "openvino",
    "pillow",
    "pillow-heif",
    "price-parser",
    "pyarrow",
    "pydantic",
    "scipy",
    "sentencepiece",
    "threadpoolctl",
    "tqdm",
)


def publish(release: Release, provenance: Provenance, run: Run, cache: FeatureCache) -> Version:
    shared = SharedFiles(run)
    manifest = write_release(shared.write, release, provenance, cache.graph)
    manifest.store = None if shared.folder else shared.address
    with run.artifacts("model") as folder:
        _save_model(folder, manifest)
        (folder / CONFIG).write_text(provenance.config.model_dump_json(indent=1))
    if shared.folder and (files := local_path(run.client.get_run(run.id).info.artifact_uri)):
        for name in manifest.files:
            link_or_copy(shared.folder / name, files / "model" / RELEASE_FOLDER / name)
    catalog, models = provenance.catalog, release.models
    tags = {"products": len(catalog.products), "source": catalog.source, "models": models.id}
    return Registry(provenance.config.name).add(run.id, "model", tags)


def _save_model(folder: Path, manifest: Manifest) -> None:
    """The model carries our code, so it needs only public packages wherever it is loaded."""
    with TemporaryDirectory() as scratch:
        release, code = Path(scratch, "release"), Path(scratch, "lookalike")
        release.mkdir()
        (release / MANIFEST).write_text(manifest.model_dump_json(indent=1))
        copytree(
            lookalike.__path__[0],
            code,
            ignore=ignore_patterns("sample", "sample_clothing", "__pycache__"),
        )
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module="lookalike.release.pyfunc",
            data_path=str(release),
            code_paths=[str(code)],
            pip_requirements=[f"{name}=={version(name)}" for name in QUERY_PACKAGES],
            signature=SIGNATURE,
        )
