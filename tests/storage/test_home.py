from lookalike.storage.home import prune_home


def test_pruning_spares_the_users_own_files(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path))
    theirs = {"logs/server.log", "downloads/photo.jpg"}
    for name in {"logs/refresh-20240101-030000.log", f"downloads/{'a' * 32}", *theirs}:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    prune_home(-1, -1)
    assert {file.relative_to(tmp_path).as_posix() for file in tmp_path.glob("*/*")} == theirs
