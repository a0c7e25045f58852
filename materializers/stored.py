"""One materializer for all our types, since each can save itself to a folder."""

from pathlib import Path

from zenml.artifact_stores import BaseArtifactStore
from zenml.enums import ArtifactType
from zenml.materializers.base_materializer import BaseMaterializer
from zenml.utils.io_utils import is_remote

from lookalike.storage.step_outputs import StepOutputs
from lookalike.storage.store import Store
from lookalike.storage.stored import CONTENTS, Stored


def store_in(artifact_store: BaseArtifactStore) -> Store:
    return Store(artifact_store, f"{artifact_store.path.rstrip('/')}/lookalike")


class StoredMaterializer(BaseMaterializer):
    """On a disk, files are linked and mapped. Any other store keeps each once, for all outputs."""

    ASSOCIATED_TYPES = (Stored,)
    ASSOCIATED_ARTIFACT_TYPE = ArtifactType.DATA

    def save(self, data: Stored) -> None:
        if not is_remote(self.uri):
            return data.save(Path(self.uri))
        contents = StepOutputs(store_in(self.artifact_store)).save(data, self.uri)
        return Store(self.artifact_store, self.uri).write(CONTENTS, contents)

    def load(self, data_type: type[Stored]) -> Stored:
        if not is_remote(self.uri):
            return data_type.load(Path(self.uri))
        contents = Store(self.artifact_store, self.uri).read(CONTENTS)
        return StepOutputs(store_in(self.artifact_store)).load(data_type, contents, self.uri)
