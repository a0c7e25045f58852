"""Registers a team's stack with the ZenML server that you are logged in to, and makes it active.

Running it again brings the stack up to date. Credentials are read from AWS_ACCESS_KEY_ID,
AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, MLFLOW_TRACKING_USERNAME, MLFLOW_TRACKING_PASSWORD,
KUBEFLOW_USERNAME and KUBEFLOW_PASSWORD, and kept as ZenML secrets, in place of those that were.
Without AWS keys, steps use their machine's own AWS role.
"""

import os
from typing import Any

import boto3
import click
from botocore.exceptions import BotoCoreError, ClientError
from zenml.client import Client
from zenml.enums import StackComponentType as Kind

S3_KEYS = {
    "key": "AWS_ACCESS_KEY_ID",
    "secret": "AWS_SECRET_ACCESS_KEY",
    "token": "AWS_SESSION_TOKEN",
}
KUBEFLOW_KEYS = {"client_username": "KUBEFLOW_USERNAME", "client_password": "KUBEFLOW_PASSWORD"}
MLFLOW_KEYS = {
    "tracking_username": "MLFLOW_TRACKING_USERNAME",
    "tracking_password": "MLFLOW_TRACKING_PASSWORD",
}


@click.command(help=__doc__)
@click.option("--name", default="lookalike", help="Of the stack, its components and its secret.")
@click.option("--store", required=True, metavar="s3://BUCKET/PATH")
@click.option("--s3-endpoint", envvar="AWS_ENDPOINT_URL", metavar="URL", help="If it isn't AWS.")
@click.option("--mlflow", required=True, envvar="MLFLOW_TRACKING_URI", metavar="URL")
@click.option("--kubeflow", metavar="URL", help="Ends in /pipeline. Without it, steps run here.")
@click.option("--namespace", help="Your Kubeflow profile, if it has several.")
@click.option("--registry", metavar="HOST/PATH", help="Where Kubeflow finds the training image.")
def main(
    name: str,
    store: str,
    s3_endpoint: str | None,
    mlflow: str,
    kubeflow: str | None,
    namespace: str | None,
    registry: str | None,
) -> None:
    if missing := [key for key in MLFLOW_KEYS.values() if not os.environ.get(key)]:
        raise click.UsageError(f"Set {' and '.join(missing)}: ZenML's tracker insists on them.")
    if not store.startswith("s3://") or bool(kubeflow) != bool(registry):
        raise click.UsageError("--store starts with s3://, and --kubeflow goes with --registry.")
    if kubeflow and len(_given(KUBEFLOW_KEYS)) == 1:
        raise click.UsageError("KUBEFLOW_USERNAME goes with KUBEFLOW_PASSWORD.")
    client = Client()
    if kubeflow and client.zen_store.is_local_store():
        raise click.UsageError("Kubeflow's steps need a ZenML server. Run `zenml login URL` first.")
    _ensure_bucket(store.split("/")[2], s3_endpoint)

    _store_secret(client, name, S3_KEYS | MLFLOW_KEYS)
    s3: dict[str, Any] = {"path": store, "client_kwargs": {"endpoint_url": s3_endpoint}}
    s3 |= _references(name, S3_KEYS)
    tracker = {"tracking_uri": mlflow} | _references(name, MLFLOW_KEYS)
    components: dict[Kind, tuple[str, dict[str, Any]]] = {
        Kind.ARTIFACT_STORE: ("s3", s3),
        Kind.EXPERIMENT_TRACKER: ("mlflow", tracker),
    }
    if kubeflow:
        # Waiting would give up after twenty minutes, which is no length for a training run.
        cluster = {"kubeflow_hostname": kubeflow, "user_namespace": namespace, "synchronous": False}
        # Apart from the stack's secret, which every step gets as environment variables.
        _store_secret(client, login := f"{name}-kubeflow", KUBEFLOW_KEYS)
        components[Kind.ORCHESTRATOR] = ("kubeflow", cluster | _references(login, KUBEFLOW_KEYS))
        components[Kind.CONTAINER_REGISTRY] = ("default", {"uri": registry})
    for kind, (flavor, settings) in components.items():
        if client.list_stack_components(name=name, type=kind).total:
            client.update_stack_component(name, kind, configuration=settings)
        else:
            client.create_stack_component(name, flavor, kind, settings)

    parts = {Kind.ORCHESTRATOR: "default"} | dict.fromkeys(components, name)
    if not client.list_stacks(name=name).total:
        client.create_stack(name, parts, secrets=[name])
    # With the secret, this lets steps read a catalog that lies in the same S3.
    client.update_stack(
        name, component_updates=parts, environment={"AWS_ENDPOINT_URL": s3_endpoint}
    )
    client.activate_stack(name)
    click.echo(f"The stack {name!r} is active.")
    if os.environ.get(S3_KEYS["token"]):
        click.echo("Its AWS credentials are temporary: run this again when they expire.")


def _given(variables: dict[str, str]) -> dict[str, str]:
    return {name: value for name in variables.values() if (value := os.environ.get(name))}


def _store_secret(client: Client, secret: str, variables: dict[str, str]) -> None:
    """Drops what is no longer given: an old session token would spoil new keys."""
    values = _given(variables)
    if client.list_secrets(name=secret).total:
        held = client.get_secret(secret, allow_partial_name_match=False).values
        stale = [name for name in variables.values() if name in held and name not in values]
        client.update_secret(secret, add_or_update_values=values, remove_values=stale)
    elif values:
        client.create_secret(secret, values)


def _references(secret: str, variables: dict[str, str]) -> dict[str, str | None]:
    """By the component's field. None clears one that an earlier registration set."""
    return {
        field: f"{{{{{secret}.{name}}}}}" if os.environ.get(name) else None
        for field, name in variables.items()
    }


def _ensure_bucket(bucket: str, endpoint: str | None) -> None:
    s3 = boto3.client("s3", endpoint_url=endpoint)
    try:
        try:
            s3.head_bucket(Bucket=bucket)
        except ClientError as error:
            # On AWS itself, a bucket's region and policies are for its owner to choose.
            if error.response["Error"]["Code"] != "404" or not endpoint:
                raise
            s3.create_bucket(Bucket=bucket)
    except (BotoCoreError, ClientError) as error:
        raise click.ClickException(f"Can't use the bucket {bucket}: {error}") from None


if __name__ == "__main__":
    main()
