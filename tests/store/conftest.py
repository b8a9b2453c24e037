import pytest

import mirlog

import samples


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """The database k.db of the sample files in kernels/, in the current folder."""
    monkeypatch.chdir(tmp_path)
    samples.write(tmp_path / "kernels")
    database = mirlog.Database("k.db")
    assert not database.add("kernels").failed
    return database
