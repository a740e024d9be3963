import pytest


@pytest.fixture
def temp(tmp_path, monkeypatch):
    """Where the run makes its temporary files."""
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder
