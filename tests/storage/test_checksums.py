import os
from hashlib import sha256

import pytest

from lookalike.storage import checksums


@pytest.fixture
def file(tmp_path, monkeypatch):
    """One whose checksum another process has noted."""
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path))
    monkeypatch.setattr(checksums, "MIN_NOTED_BYTES", 0)
    write(file := tmp_path / "index", b"sound", time=1)
    checksums.checksum(file)
    checksums._known_to_process.cache_clear()
    return file


def write(file, content, time):
    file.write_bytes(content)
    os.utime(file, (time, time))


def test_a_noted_file_is_not_read_again(file, monkeypatch):
    monkeypatch.delattr(checksums, "_read")
    assert checksums.checksum(file) == sha256(b"sound").hexdigest()


def test_an_edit_shows_at_once(file):
    write(file, b"wrong", time=2)
    assert checksums.checksum(file) == sha256(b"wrong").hexdigest()


def test_damage_that_keeps_the_files_time_shows_once_the_note_is_old(file):
    write(file, b"wrong", time=1)
    [note] = file.parent.glob("checksums/*")
    os.utime(note, (0, note.stat().st_mtime - checksums.TRUSTED_SECONDS))
    assert checksums.checksum(file) == sha256(b"wrong").hexdigest()


def test_a_note_that_was_cut_off_is_ignored(file):
    [note] = file.parent.glob("checksums/*")
    note.write_text("12ab")
    assert checksums.checksum(file) == sha256(b"sound").hexdigest()
