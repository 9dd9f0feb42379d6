"""A bare remote, and machines that each have a clone of one project."""

import os
import subprocess

import pytest

from tests.sync.people import ORIGIN, clone


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def bare(tmp_path):
    def make(name):
        subprocess.run(["git", "init", "-q", "--bare", tmp_path / name], check=True)
        return tmp_path / name

    return make


@pytest.fixture
def remote(bare):
    return bare("remote.git")


@pytest.fixture
def joined(machines, remote):
    """`joined("desktop")` has a clone of the project, and sends everything to the remote."""

    def make(name, url=remote, origin=ORIGIN):
        machine = machines(name)
        clone(machine, machine.project, origin)
        machine.run("remote", "add", url, "--all")
        return machine

    return make


@pytest.fixture
def laptop(joined):
    return joined("laptop")


@pytest.fixture
def desktop(joined):
    return joined("desktop")
