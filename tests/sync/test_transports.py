"""Sync over ssh and http, with the user's git and without any."""

import os
import socket

import pytest

from gitmem._sync.transport.address import Address
from tests.sync.people import add, assert_sound, everything_in, failure, files, sync, texts
from tests.sync.servers import PASSWORD, http_server, ssh_server

NO_GIT = {"PATH": "/nonexistent"}
either_way = pytest.mark.parametrize("env", [{}, NO_GIT], ids=["git", "libgit2"])


@pytest.fixture
def http(tmp_path, remote):
    with http_server(tmp_path) as server:
        yield server


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    with ssh_server(tmp_path_factory.mktemp("sshd")) as server:
        yield server


def converge(laptop, desktop, run):
    for machine in (laptop, desktop):
        add(machine, f"Global, from {machine.name}.", "-g")
        add(machine, f"Project, from {machine.name}.")
    for machine in (laptop, desktop, laptop):
        run(machine)
    assert files(laptop) == files(desktop)
    assert len(texts(laptop)) == len(texts(laptop, "-g")) == 2
    assert_sound(desktop)


def test_ssh_uses_the_users_config_and_one_connection_each_way(joined, sshd, remote):
    laptop, desktop = (joined(name, f"memory:{remote}") for name in ("laptop", "desktop"))
    for machine in (laptop, desktop):
        sshd.introduce(machine)
    before = sshd.logins()
    converge(laptop, desktop, sync)
    assert sshd.logins() - before == 2 + 2 + 1


def without_global_command(sshd, machine):
    """Returns the command that reaches the server. Any other fails, and connects to nothing."""
    sshd.introduce(machine)
    machine.git("config", "--global", "core.sshCommand", "false")
    return f"ssh -F '{machine.home}/.ssh/config'"


@pytest.mark.parametrize("how", ["its own config", "includeIf", "a relative path"])
@pytest.mark.parametrize("shared", ["team join {} --yes", "remote add {} --project ."])
def test_a_shared_remote_is_reached_with_the_checkout_s_command(laptop, sshd, bare, how, shared):
    command, team = without_global_command(sshd, laptop), bare("team.git")
    if how == "includeIf":
        laptop.git("config", "--file", work := laptop.home / "work", "core.sshCommand", command)
        laptop.git("config", "--global", f"includeIf.gitdir:{laptop.project}/.path", work)
    else:
        relative = command.replace(str(laptop.home), "..")
        laptop.git("config", "core.sshCommand", relative if "relative" in how else command)
    laptop.run(*shared.format(f"memory:{team}").split())
    add(laptop, "Tests need Postgres.", *(["--team"] if "team" in shared else []))
    laptop.run("sync", cwd=laptop.home.parent)
    assert "Tests need Postgres." in everything_in(team)


def test_the_personal_remote_is_not_reached_with_it(joined, sshd, remote):
    laptop = joined("laptop", f"memory:{remote}")
    sshd.introduce(laptop)
    laptop.git("config", "core.sshCommand", "false")
    add(laptop, "Tests need Postgres.")
    sync(laptop)
    assert "Tests need Postgres." in everything_in(remote)


@pytest.mark.parametrize("source", ["a file of the project", "a link to one", "another user"])
def test_a_command_that_others_can_write_is_not_run(laptop, sshd, bare, source):
    sshd.introduce(laptop)
    ran, file = laptop.home / "ran", laptop.project / ".gitconfig"
    command = "core.sshCommand", f"touch '{ran}'; false"
    laptop.run("team", "join", f"memory:{bare('team.git')}", "--yes")
    if source == "another user":
        if os.geteuid():
            pytest.skip("only root can give a folder away")
        laptop.git("config", *command)
        os.chown(laptop.project, 12345, 12345)
    else:
        laptop.git("config", "--file", file, *command)
        (link := laptop.home / "link").symlink_to(file)
        laptop.git("config", "include.path", link if "link" in source else "../.gitconfig")
    laptop.run("sync", cwd=laptop.home)
    assert not ran.exists()


def test_ssh_works_without_git(joined, sshd, remote):
    laptop, desktop = (joined(name, sshd.url(remote)) for name in ("laptop", "desktop"))
    for machine in (laptop, desktop):
        sshd.introduce(machine)
    converge(laptop, desktop, lambda machine: machine.spawn("sync", env=NO_GIT))


@either_way
@pytest.mark.parametrize(
    ("fault", "message"),
    [({"key": "stranger"}, "did not accept your credentials"), ({"known": False}, "host key")],
)
def test_ssh_never_waits_for_an_answer(joined, sshd, remote, env, fault, message):
    laptop = joined("laptop", sshd.url(remote) if env else f"memory:{remote}")
    sshd.introduce(laptop, **fault)
    assert message in laptop.spawn("sync", env=env, code=1).err


def test_a_path_works_without_git(laptop, desktop):
    converge(laptop, desktop, lambda machine: machine.run("sync", env=NO_GIT))


@either_way
def test_a_password_in_the_url_works_and_is_never_shown(joined, http, remote, env):
    laptop, desktop = (joined(name, http.url()) for name in ("laptop", "desktop"))
    said = []
    converge(laptop, desktop, lambda machine: said.append(machine.run("sync", "--json", env=env)))
    said += [laptop.run(*call.split()) for call in ("remote list", "status", "remote remove")]
    assert http.url("") in said[-1].out
    assert PASSWORD not in f"{said} {everything_in(remote)}"
    stored = (path for path in laptop.store.rglob("*") if path.is_file())
    assert [p.name for p in stored if PASSWORD.encode() in p.read_bytes()] == []


@pytest.mark.server
def test_https_uses_the_users_credential_helper_and_certificates(joined, tmp_path, remote):
    with http_server(tmp_path, tls=True) as server:
        laptop, desktop = (joined(name, server.url("")) for name in ("laptop", "desktop"))
        assert "is not trusted" in failure(laptop)["error"]
        for machine in (laptop, desktop):
            (machine.home / ".git-credentials").write_text(server.url(repository="") + "\n")
            machine.git("config", "--global", "credential.helper", "store")
            machine.git("config", "--global", "http.sslCAInfo", server.certificate)
        converge(laptop, desktop, sync)


@pytest.mark.parametrize("way", ["GIT_ASKPASS", "SSH_ASKPASS", "core.askPass", "credential.helper"])
def test_an_unattended_sync_opens_no_password_dialog(joined, http, tmp_path, way):
    laptop, dialog = joined("laptop", http.url("")), tmp_path / "dialog"
    # A credential manager asks unless git's setting tells it not to.
    manager = '[ "$(git config credential.interactive)" = false ] && exit\n'
    dialog.write_text(
        f"#!/bin/sh\n{manager * (way == 'credential.helper')}touch '{tmp_path}/asked'\n"
    )
    dialog.chmod(0o700)
    if "." in way:
        laptop.git("config", "--global", way, dialog)
    said = laptop.spawn("sync", env={} if "." in way else {way: str(dialog)}, code=1).err
    assert not (tmp_path / "asked").exists()
    assert "did not accept your credentials" in said and "credential helper" in said


def test_the_users_proxy_is_used(joined, http):
    laptop = joined("laptop", http.url())
    laptop.git("config", "--global", "http.proxy", http.url("", ""))
    sync(laptop)
    assert http.requests[0].startswith("GET http://127.0.0.1")


@either_way
@pytest.mark.parametrize(
    ("url", "message"),
    [
        ({"login": "writer:wrong-password"}, "did not accept your credentials"),
        ({"login": ""}, "did not accept your credentials"),
        ({"repository": "typo.git"}, "there is no git repository"),
    ],
)
def test_each_refusal_has_its_own_message(joined, http, env, url, message):
    result = failure(joined("laptop", http.url(**url)), env=env)
    assert message in result["error"]
    assert "wrong-password" not in str(result)
    assert PASSWORD not in str(result)


@either_way
def test_offline_is_said_plainly(joined, env):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        laptop = joined("laptop", f"http://127.0.0.1:{deaf.getsockname()[1]}/memory.git")
        assert "cannot be reached" in failure(laptop, env=env)["error"]
    add(laptop, "Memory still works.")


@either_way
def test_a_server_that_falls_silent_is_given_up_on(joined, http, env):
    laptop = joined("laptop", http.url())
    laptop.run("config", "set", "sync.timeout", 1)
    http.stalls = True
    assert "stopped answering" in laptop.spawn("sync", env=env, code=1).err


@either_way
@pytest.mark.parametrize("transfer", ["upload-pack", "receive-pack"])
def test_a_cut_connection_is_taken_up_by_the_next_sync(joined, laptop, http, env, transfer):
    desktop = joined("desktop", http.url())
    add(laptop, "From the laptop.", "-g")
    add(desktop, "From the desktop.", "-g")
    sync(laptop)
    http.cuts = transfer
    assert "was cut" in failure(desktop, env=env)["error"]
    assert_sound(desktop)
    http.cuts = None
    desktop.run("sync", env=env)
    sync(laptop)
    assert texts(laptop, "-g") == ["From the desktop.", "From the laptop."]


@either_way
def test_a_read_only_remote_still_pulls(joined, laptop, http, env):
    reader = joined("reader", http.url(f"reader:{PASSWORD}"))
    add(laptop, "First.", "-g")
    sync(laptop)
    reader.run("sync", env=env)
    add(laptop, "Second.", "-g")
    add(reader, "Mine.", "-g")
    sync(laptop)
    result = failure(reader, env=env)
    assert result["error"].startswith("you may not write to")
    assert [change["after"]["text"] for change in result["arrived"]] == ["Second."]
    assert texts(reader, "-g") == ["First.", "Mine.", "Second."]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:hunter22@example.com/m.git", "https://example.com/m.git"),
        ("https://hunter22@example.com/m.git", "https://example.com/m.git"),
        ("https://hunter22:x-oauth-basic@example.com/m.git", "https://example.com/m.git"),
        ("https://me:hunter22/a@b@example.com/m.git", "https://example.com/m.git"),
        ("https://me:hunter%32%32@example.com:8443/m.git", "https://example.com:8443/m.git"),
        ("https://example.com/m.git?token=hunter22", "https://example.com/m.git"),
        ("ssh://git:hunter22@example.com/m.git", "ssh://git@example.com/m.git"),
        ("git:hunter22@example.com:m.git", "git@example.com:m.git"),
        ("git@example.com:me/m.git", "git@example.com:me/m.git"),
        ("https://example.com:8443/@me/m.git", "https://example.com:8443/@me/m.git"),
    ],
)
def test_a_url_is_shown_without_its_credential(url, shown):
    address = Address.typed(url)
    assert address.shown == shown
    assert address.scrub(f"unable to access '{url}'") == f"unable to access '{shown}'"
