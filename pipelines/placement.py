"""Fitting a pipeline to the active stack, so that no config has to name an image or a cluster."""

import os
from importlib.metadata import version
from typing import Any

from zenml.client import Client
from zenml.config import DockerSettings, ResourceSettings
from zenml.config.retry_config import StepRetryConfig
from zenml.enums import ExecutionMode
from zenml.orchestrators import ContainerizedOrchestrator
from zenml.pipelines.compilation_context import PipelineCompilationContext
from zenml.pipelines.pipeline_definition import Pipeline

from lookalike.config.operations import Resources
from lookalike.errors import LookalikeError
from pipelines import kubeflow
from steps.context import follow_stack_tracker


def fit_to_stack() -> None:
    """Called first in a pipeline's function."""
    stack = Client().active_stack
    follow_stack_tracker()
    if ExecutionMode.FAIL_FAST in stack.orchestrator.supported_execution_modes:
        compiling_pipeline().configure(execution_mode=ExecutionMode.FAIL_FAST)
    if isinstance(stack.orchestrator, ContainerizedOrchestrator):
        if not (stack.experiment_tracker and stack.experiment_tracker.flavor == "mlflow"):
            raise LookalikeError(
                f"The stack {stack.name!r} needs an MLflow tracker: without one, each step "
                "would keep its runs in its own container, and the release would be lost."
            )
        if precision := os.environ.get("LOOKALIKE_PRECISION"):
            compiling_pipeline().configure(environment={"LOOKALIKE_PRECISION": precision})
        if "docker" not in compiling_pipeline().configuration.settings:
            registry = f"{stack.container_registry.config.uri}/" if stack.container_registry else ""
            docker = DockerSettings(
                parent_image=os.environ.get("LOOKALIKE_IMAGE")
                or f"{registry}lookalike:{version('lookalike')}",
                skip_build=True,
                allow_download_from_artifact_store=False,
                allow_download_from_code_repository=False,
            )
            compiling_pipeline().configure(settings={"docker": docker})
    if stack.orchestrator.flavor == "kubeflow":
        kubeflow.repair(stack.orchestrator)


def request_for_others(resources: Resources) -> None:
    """For every step that asks for nothing itself."""
    compiling_pipeline().configure(settings=requesting(resources))


def placed(step: Any, resources: Resources, retries: int = 0) -> Any:
    retry = StepRetryConfig(max_retries=retries, delay=2, backoff=5) if retries else None
    return step.with_options(settings=requesting(resources), retry=retry)


def requesting(resources: Resources) -> dict[str, Any]:
    if resources == Resources():
        return {}
    cpu, memory, gpu = resources.cpu, resources.memory, resources.gpu
    return {"resources": ResourceSettings(cpu_count=cpu, memory=memory, gpu_count=gpu)}


def compiling_pipeline() -> Pipeline:
    context = PipelineCompilationContext.get()
    assert context
    return context.pipeline
