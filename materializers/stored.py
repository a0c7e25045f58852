"""One materializer for all our types, since each can save itself to a folder."""

from pathlib import Path

from zenml.enums import ArtifactType
from zenml.materializers.base_materializer import BaseMaterializer
from zenml.utils.io_utils import copy_dir, is_remote

from lookalike.storage.stored import Stored


class StoredMaterializer(BaseMaterializer):
    """On a disk, files are linked and mapped. Any other store gets them through a temporary one."""

    ASSOCIATED_TYPES = (Stored,)
    ASSOCIATED_ARTIFACT_TYPE = ArtifactType.DATA

    def save(self, data: Stored) -> None:
        if not is_remote(self.uri):
            return data.save(Path(self.uri))
        with self.get_temporary_directory(delete_at_exit=True) as folder:
            data.save(Path(folder))
            return copy_dir(folder, self.uri)

    def load(self, data_type: type[Stored]) -> Stored:
        if not is_remote(self.uri):
            return data_type.load(Path(self.uri))
        with self.get_temporary_directory(delete_at_exit=True) as folder:
            copy_dir(self.uri, folder)
            return data_type.load(Path(folder))
