"""A release as a version of an MLflow model."""

from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

import lookalike
from lookalike.features.cache import FeatureCache
from lookalike.release.answers import DEFAULT_RESULTS
from lookalike.release.contents import Release
from lookalike.release.folder import write_release
from lookalike.release.origin import Origin
from lookalike.tracking.registry import CONFIG, Registry, Version
from lookalike.tracking.runs import Run

QUERY_PACKAGES = (
    "click",
    "faiss-cpu",
    "mlflow",
    "numpy",
    "openvino",
    "pillow",
    "pillow-heif",
    "price-parser",
    "pydantic",
    "tqdm",
)


def publish(release: Release, origin: Origin, run: Run, cache: FeatureCache) -> Version:
    with run.artifacts("model") as folder:
        _save_model(folder, release, origin, cache)
        (folder / CONFIG).write_text(origin.config.model_dump_json(indent=1))
    catalog = origin.catalog
    tags = {
        "products": len(catalog.products),
        "source": catalog.source,
        "models": release.models.id,
    }
    return Registry(origin.config.name).add(run.id, "model", tags)


def _save_model(folder: Path, release: Release, origin: Origin, cache: FeatureCache) -> None:
    """The model carries our code, so it needs only public packages wherever it is loaded."""
    with TemporaryDirectory() as scratch:
        release_folder = Path(scratch, "release")
        write_release(release_folder, release, origin, cache.graph)
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module="lookalike.release.pyfunc",
            data_path=str(release_folder),
            code_paths=list(lookalike.__path__),
            pip_requirements=[f"{name}=={version(name)}" for name in QUERY_PACKAGES],
            signature=ModelSignature(
                inputs=Schema([ColSpec("binary", "photo")]),
                params=ParamSchema(
                    [
                        ParamSpec("k", "long", DEFAULT_RESULTS),
                        ParamSpec("filter", "string", [], (-1,)),
                        ParamSpec("include_sold_out", "boolean", False),
                    ]
                ),
            ),
        )
