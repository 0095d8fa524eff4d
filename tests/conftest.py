import os
import shutil

import pytest
from github_server import GitHub
from hypothesis import settings

from support import CASES, HOME, SKILL, ModelServer, Project

FOREIGN = ("GITHUB_", "GH_", "OPENAI_", "ANTHROPIC_", "GIT_", "PYTEST_XDIST")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path_factory):
    """No test sees the CI around it, or the developer's keys, git settings, cache or history."""
    for name in list(os.environ):
        if name.startswith(FOREIGN) or name.endswith("_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def library(project):
    """A repository whose one skill is a prompt, with two cases beside it."""
    shutil.rmtree(project.root / "skills")
    (project.root / "cases.json").unlink()
    project.write(f"{HOME}/SKILL.md", SKILL)
    project.write(f"{HOME}/cases.yaml", CASES)
    return project


@pytest.fixture
def here(project, monkeypatch):
    """The project as the current folder, for calling functions in this process."""
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def served(model, monkeypatch):
    """The model server, as this process's own."""
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    return model


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server
        server.shutdown()


@pytest.fixture
def hub(monkeypatch):
    """GitHub's stand-in, for this process and those that it starts."""
    with GitHub() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()
