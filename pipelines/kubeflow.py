"""Two repairs to ZenML's Kubeflow orchestrator, which `make test-stack` holds in place."""

import logging
from math import ceil
from typing import Any

from zenml.config import ResourceSettings

from lookalike.errors import LookalikeError

LOG = "zenml.integrations.kubeflow.orchestrators.kubeflow_orchestrator"


def repair(orchestrator: Any) -> None:
    orchestrator._configure_container_resources = _set_resources
    logging.getLogger(LOG).addFilter(_insist_on_upload)
    logging.getLogger(LOG).setLevel(logging.INFO)


def _set_resources(task: Any, asked: ResourceSettings, accelerator: tuple[str, str] | None) -> Any:
    """ZenML's own gives memory as a number, which KFP refuses, and drops a GPU of no type."""
    if asked.cpu_count:
        task.set_cpu_request(str(asked.cpu_count)).set_cpu_limit(str(asked.cpu_count))
    if megabytes := asked.get_memory("MB"):
        task.set_memory_request(f"{ceil(megabytes)}M").set_memory_limit(f"{ceil(megabytes)}M")
    if asked.gpu_count:
        task.set_accelerator_type(accelerator[1] if accelerator else "nvidia.com/gpu")
        task.set_accelerator_limit(asked.gpu_count)
    return task


def _insist_on_upload(record: logging.LogRecord) -> bool:
    """ZenML only warns when Kubeflow can't be reached, and then reports success."""
    if (message := record.getMessage()).startswith("Failed to upload Kubeflow pipeline"):
        raise LookalikeError(f"Kubeflow didn't accept the run: {message.partition(': ')[2]}")
    return True
