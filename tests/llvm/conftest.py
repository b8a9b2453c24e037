import pytest

from kernels import GROW


@pytest.fixture(scope="session")
def grow(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "grow.dl"
    path.write_text(GROW)
    return path


@pytest.fixture(autouse=True)
def own_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
