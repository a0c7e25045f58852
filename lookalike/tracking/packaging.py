"""Wrapping a release as an MLflow model."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

import lookalike
from lookalike.backbones.graph import Graph
from lookalike.catalog.products import Catalog
from lookalike.features.encoder import Encoder
from lookalike.release.answers import DEFAULT_RESULTS
from lookalike.release.contents import Release
from lookalike.release.folder import write_release

QUERY_PACKAGES = (
    "click",
    "faiss-cpu",
    "mlflow",
    "numpy",
    "openvino",
    "pillow",
    "pillow-heif",
    "pydantic",
    "tqdm",
)


def save_model(
    folder: Path, release: Release, catalog: Catalog, graph_of: Callable[[Encoder], Graph]
) -> None:
    """The model carries our code, so it needs only public packages wherever it is loaded."""
    with TemporaryDirectory() as scratch:
        release_folder = Path(scratch, "release")
        write_release(release_folder, release, catalog, graph_of)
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
                    ]
                ),
            ),
        )
