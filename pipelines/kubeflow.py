"""Repairs to ZenML's Kubeflow orchestrator, which `make test-stack` holds in place."""

import logging
import os
from functools import partial
from math import ceil
from typing import Any

from zenml.config import ResourceSettings

from lookalike.errors import LookalikeError

LOG = "zenml.integrations.kubeflow.orchestrators.kubeflow_orchestrator"


def repair(orchestrator: Any) -> None:
    orchestrator._create_dynamic_component = _Component
    orchestrator._get_kfp_client = partial(_logged_in_client, orchestrator)
    orchestrator._configure_container_resources = _set_resources
    logging.getLogger(LOG).addFilter(_insist_on_upload)
    logging.getLogger(LOG).setLevel(logging.INFO)


class _Component:
    """A step's container, which is told the id of the Kubeflow run that it is part of.

    ZenML puts a placeholder in the variable KFP_RUN_ID, but KFP copies variables verbatim, so all
    runs of a schedule would be one run to ZenML. KFP does resolve a task's inputs, and then an
    argument that names one.
    """

    def __init__(self, image: str, command: list[str], arguments: list[str], step: str) -> None:
        # Only the `stack` extra has it.
        from kfp import dsl  # type: ignore[import-untyped, unused-ignore]

        def container(run_id: str) -> Any:
            args = [f"KFP_RUN_ID={run_id}", *command, *arguments]
            return dsl.ContainerSpec(image=image, command=["env"], args=args)

        container.__name__ = step
        del container.__annotations__["return"]  # KFP would take it for an output.
        component: Any = dsl.container_component(container)
        self.name = component.name
        self._task = partial(component, run_id=dsl.PIPELINE_JOB_ID_PLACEHOLDER)

    def __call__(self) -> Any:
        return self._task()


def _logged_in_client(orchestrator: Any, settings: Any) -> Any:
    """ZenML could keep a bearer token only in plain text, and one soon expires."""
    if token := os.environ.get("KUBEFLOW_TOKEN"):
        client_args = settings.client_args | {"existing_token": token}
        settings = settings.model_copy(update={"client_args": client_args, "client_password": None})
    try:
        return type(orchestrator)._get_kfp_client(orchestrator, settings)
    except RuntimeError as error:
        raise LookalikeError(f"Can't log in to Kubeflow: {error}") from None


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
