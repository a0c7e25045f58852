from lookalike.tracking.runs import Run
from lookalike.tracking.shared_files import SharedFiles


def test_a_damaged_file_is_written_afresh_for_the_next_version(tmp_path):
    shared = SharedFiles(Run.of_pipeline("damaged-file", "damaged-file", "damaged-file"))
    file = shared.folder / shared.write(b"graph", ".bin")
    (earlier := tmp_path / "earlier.bin").hardlink_to(file)
    assert (shared.folder / shared.write(b"graph", ".bin")).samefile(earlier)
    earlier.write_bytes(b"grape")
    assert (shared.folder / shared.write(b"graph", ".bin")).read_bytes() == b"graph"


def test_pruning_spares_the_files_that_a_version_links_to(tmp_path):
    shared = SharedFiles(Run.of_pipeline("pruned-files", "pruned-files", "pruned-files"))
    kept, _ = (shared.write(content, ".npy") for content in (b"kept", b"unused"))
    (tmp_path / kept).hardlink_to(shared.folder / kept)
    shared.prune(lambda: [kept])
    assert [file.name for file in shared.folder.iterdir()] == [kept]
