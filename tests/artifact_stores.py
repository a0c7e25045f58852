from contextlib import contextmanager
from datetime import datetime
from uuid import uuid4

import pytest
from moto.server import ThreadedMotoServer
from zenml.enums import StackComponentType
from zenml.integrations.s3.artifact_stores import S3ArtifactStore
from zenml.integrations.s3.flavors import S3ArtifactStoreConfig


@contextmanager
def s3_artifact_stores():
    """Two of ZenML's, on one bucket."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = {"endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}"}
    root, now = f"s3://{uuid4().hex}", datetime.now()

    def store(key):  # s3fs shares one instance, and its listings, among those with the same keys.
        config = S3ArtifactStoreConfig(path=root, key=key, secret="dummy", client_kwargs=endpoint)
        kind = StackComponentType.ARTIFACT_STORE
        own = S3ArtifactStore(key, uuid4(), config, "s3", kind, None, now, now, register=False)
        own.filesystem.makedirs(root, exist_ok=True)
        return own

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        try:
            yield store("ours"), store("theirs")
        finally:
            server.stop()
