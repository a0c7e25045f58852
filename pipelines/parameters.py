"""Keeping secrets out of ZenML's record of a run's parameters."""

import atexit
from collections.abc import Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import yaml

from lookalike.config.secrets import export_secrets, split_secrets
from pipelines.placement import compiling_pipeline


def record_without_secrets(config: Mapping[str, Any]) -> dict[str, Any]:
    """ZenML stores what the pipeline was given, and what it finds when it reads the file again."""
    pipeline, public = compiling_pipeline(), export_secrets(config)
    if public != config:
        pipeline._parameters["config"] = public
        pipeline.configure(parameters={"config": public})
    if file := pipeline._run_args.get("config_path"):
        document = yaml.safe_load(Path(file).read_bytes())
        written = (document.get("parameters") or {}).get("config") or {}
        if split_secrets(written)[0] != written:
            document["parameters"]["config"] = public
            with NamedTemporaryFile("w", suffix=".yaml", delete=False) as copy:
                yaml.safe_dump(document, copy)
            atexit.register(Path(copy.name).unlink, missing_ok=True)
            pipeline._run_args["config_path"] = copy.name
    return public
