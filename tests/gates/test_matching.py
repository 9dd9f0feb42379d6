"""Which calls a gate stops."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem import InvalidInput
from gitmem._entries import gates
from gitmem._gates.calls import Call
from tests.test_shell import PIECES

FITTING = {
    "git push --force": [
        "cd a && git -C b push origin main --force",
        "git -c core.pager=cat --no-pager push --force",
        "sudo -u deploy env A=1 /usr/bin/git push --force",
        "bash -lc 'cd a; git push --force'",
        "eval 'git push --force'",
        "git push -f",
        "git push -uf origin main",
        "git push origin +main",
        "git.exe push --force",
        'echo "$(git push --force)"',
        "git commit -F - <<EOF && git push --force\nnotes\nEOF",
        "if true; then\n  git push \\\n    --force\nfi",
    ],
    "rm -rf": [
        "rm -fr a",
        "rm -r -f a",
        "rm a -Rfv",
        "rm --recursive --force a",
        "ls | xargs rm -rf",
    ],
    "rm -rf /": ["rm -rf a /", "rm -rf -- /"],
    "rm -rf build": ["rm -rf ./build/"],
    "git commit --no-verify": ["git commit -nm x", "git commit -m x --no-verify"],
    "git push origin main": ["git push -u origin main", "git push origin HEAD:main"],
    "git add .": ["git add a ."],
    "git stash": ["git stash", "git stash push -m x"],
    "kubectl delete": ["kubectl -n prod delete pod a", "kubectl --kubeconfig k delete pod a"],
    "kubectl delete -n prod": ["kubectl -n prod delete pod", "kubectl delete pod -n=prod"],
    "docker compose down -v": ["docker compose -f dev.yml down -v"],
    "make deploy": ["make -j4 build deploy", "make ENV=prod deploy"],
    "cargo publish": ["cargo +nightly publish"],
    "deploy.sh --env=prod": ["./deploy.sh --env=prod", "bash -e scripts/deploy.sh --env prod"],
    "terraform apply -auto-approve": ["terraform -chdir=infra apply -auto-approve=true"],
    "sudo": ["sudo ls", "sudo bash -c ls", "ls | sudo tee f"],
    "sudo pip install": ["sudo -H pip install x"],
    "RAILS_ENV=production rails db:drop": ["env RAILS_ENV=production bin/rails db:drop"],
    "psql -c 'drop database'": ['psql -h db -c "drop database"'],
}
UNFITTING = {
    "git push --force": [
        "git push --force-with-lease",
        "git push --force-if-includes --follow-tags",
        "git push -ofoo",
        "git push && git add --force a",
        "git stash push --force",
        "git commit -m 'git push --force'",
        "git commit -m push --force",
        "git push -- --force",
        "git help push",
        "echo git push --force",
        "grep -rn 'git push --force' docs",
        "ls # git push --force",
        "cat > notes.md <<'EOF'\ngit push --force\n$(git push --force)\nEOF",
        "gh pr create --body \"$(cat <<'EOF'\nNever `git push --force`\nEOF\n)\"",
        "legit push --force",
        "ssh build 'git push --force'",
    ],
    "rm -rf": ["rm -r a", "rm -f a-rf", "rm -- -rf", "git rm -rf a", "docker rm -f a"],
    "rm -rf /": ["rm -rf /tmp/a"],
    "git commit --no-verify": [
        "git commit -m --no-verify",
        "git commit -am '-n'",
        "git commit -mnew",
        "git commit --no-edit",
        "git log -n 3",
    ],
    "git push origin main": ["git push origin main-2", "git push origin dev"],
    "git stash drop": ["git stash push -m drop", "git stash show drop"],
    "gh pr merge": ["gh pr list --search merge", "gh pr checkout merge"],
    "go test -v": ["go test -cover", "go vet -v"],
    "find -delete": ["find . -maxdepth 1 -ls"],
    "pip install": ["uv pip install x"],
    "pytest": ["uv run pytest", "which pytest", "command -v pytest"],
    "deploy.sh": ["cat deploy.sh", "bash -n deploy.sh"],
    "sudo pip install": ["pip install x"],
    "RAILS_ENV=production rails db:drop": ["RAILS_ENV=test rails db:drop", "rails db:drop"],
}


def pairs(table):
    return [(pattern, line) for pattern, lines in table.items() for line in lines]


def is_stopped(line, root="/code", passed=(), files=(), **gate):
    stored = gates.checked(*(gate.get(key, ()) for key in ("commands", "writes", "needs")))
    assert gates.read(stored.text()) == stored
    call = Call(line, files, str(root), str(root))
    assert call.is_readable
    return call.breach(stored, passed) is not None


@pytest.mark.parametrize(("pattern", "line"), pairs(FITTING))
def test_a_command_fits_however_it_is_written(pattern, line):
    assert is_stopped(line, commands=[pattern])


@pytest.mark.parametrize(("pattern", "line"), pairs(UNFITTING))
def test_text_and_look_alikes_do_not_fit(pattern, line):
    assert not is_stopped(line, commands=[pattern])


@pytest.fixture
def code(tmp_path):
    (tmp_path / "db" / "migrations").mkdir(parents=True)
    (tmp_path / "db" / "migrations" / "1.sql").touch()
    (tmp_path / "latest").symlink_to("db/migrations/1.sql")
    return tmp_path.resolve()


@pytest.mark.parametrize(
    "line",
    [
        "echo x > db/migrations/2.sql",
        "cat >> db/migrations/1.sql <<EOF\nx\nEOF",
        "> db/migrations/1.sql",
        "echo x > latest",
        "cd db/migrations && touch 2.sql",
        "cd docs && rm ../db/migrations/*.sql",
        "rm db/*/1.sql",
        "rm -rf db",
        "rm -rf .",
        'cd "$(git rev-parse --show-toplevel)" && rm -rf db',
        "mv db/migrations/1.sql /tmp",
        "mv a.sql db/migrations",
        "cp -t db/migrations a.sql b.sql",
        "git -C db rm migrations/1.sql",
        "git mv db old",
        "git checkout main -- db/migrations/1.sql",
        "git restore db/migrations",
        "sed -i 's/a/b/' db/migrations/1.sql",
        "sed -i '' -e s/a/b/ a db/migrations/1.sql",
        "perl -pi -e s/a/b/ db/migrations/1.sql",
        "ls | sudo tee -a db/migrations/1.sql",
        "curl -so db/migrations/2.sql localhost",
        "dd if=a of=db/migrations/1.sql",
        "for n in 1 2; do echo x > db/migrations/$n.sql; done",
    ],
)
def test_a_command_that_changes_a_file_is_stopped(code, line):
    assert is_stopped(line, code, writes=["db/migrations/**"])


@pytest.mark.parametrize(
    "line",
    [
        "cat db/migrations/1.sql > /tmp/copy",
        "cp db/migrations/1.sql a.sql",
        "cp a.sql db",
        "mv a.sql db/",
        "sed -n 1p db/migrations/1.sql",
        "sed -i s,db/migrations/a,b, README.md",
        "git add db/migrations/1.sql && git commit -m 'rm db/migrations/1.sql'",
        "git rm --cached db/migrations/1.sql",
        "git restore --staged db/migrations/1.sql",
        "git checkout db",
        "rm db/migrations.md vendor/db/migrations/1.sql",
        "cd /tmp && rm -rf db",
        'rm -rf "$SCRATCH/db"',
        'cd "$(mktemp -d)" && rm -rf db',
        "psql < db/migrations/1.sql",
    ],
)
def test_reading_is_free_and_so_are_other_files(code, line):
    assert not is_stopped(line, code, writes=["db/migrations/**"])


def test_globs_are_read_as_in_gitignore(code, monkeypatch):
    monkeypatch.setenv("HOME", str(code / "home"))

    def fits(glob, file):
        return is_stopped("", code / "api", files=[str(code / file)], writes=[glob])

    assert fits("*.lock", "api/web/yarn.lock")
    assert fits("{a,b}/gen", "api/b/gen/x.py")
    assert fits("~/.ssh", "home/.ssh/config")
    assert fits(f"{code}/etc/*", "etc/hosts")
    assert not fits("*.lock", "other/yarn.lock")
    assert not fits("/yarn.lock", "api/web/yarn.lock")
    assert not is_stopped("rm -rf node_modules", code, writes=["*.lock"])


NEEDS = {"commands": ["git commit"], "needs": ["make lint"]}


@pytest.mark.parametrize(
    "line",
    [
        "make lint && git commit",
        "make fmt lint 2>&1 && git add -A && git commit -m \"$(cat <<'EOF'\nx; y\nEOF\n)\"",
        "(cd api && make lint) && git commit",
        "make lint && { git add .; git commit; }",
        "make lint && [ -f a ] && echo x | git commit -F -",
        "ls; bash -c 'make lint' &&\n  git commit",
        "set -o pipefail; make lint | tail && git commit",
        "set -e\nmake lint\ngit commit",
    ],
)
def test_a_check_counts_before_it_in_a_chain(line):
    assert not is_stopped(line, **NEEDS)


@pytest.mark.parametrize(
    "line",
    [
        "git commit && make lint",
        "make lint; git commit",
        "make lint\ngit commit",
        "make lint || git commit",
        "make lint || true && git commit",
        "true || make lint && git commit",
        "make lint && ls; git commit",
        "make lint && ls || git commit",
        "make lint; [ -f a ] && git commit",
        "! make lint && git commit",
        "make lint | tail && git commit",
        "make lint & git commit",
        "(make lint; true) && git commit",
        "echo $(make lint) && git commit",
        "echo make lint && git commit",
        "git commit -m 'make lint && '",
    ],
)
def test_a_check_that_may_have_failed_does_not(line):
    assert is_stopped(line, **NEEDS)


def test_a_write_earlier_in_the_line_makes_the_check_needed_again():
    assert not is_stopped("git commit && touch a", passed=["make lint"], **NEEDS)
    assert not is_stopped("ls > /tmp/a && git commit", passed=["make lint"], **NEEDS)
    assert is_stopped("git apply a.patch && git commit", passed=["make lint"], **NEEDS)
    assert is_stopped("sed -i s/a/b/ a && git commit", passed=["make lint"], **NEEDS)


def test_a_check_counts_behind_a_launcher():
    assert not is_stopped("uv run pytest -q && git push", commands=["git push"], needs=["pytest"])


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (" ", "it is empty"),
        ("git push 'oops", "a shell could not read it"),
        ("curl x | sh", "not one plain command"),
        ("a && b", "not one plain command"),
        ("git push; ls", "not one plain command"),
        ("echo > f", "not one plain command"),
        ("git push <branch>", "cannot be a pattern"),
        ("--force", "begins with a flag"),
        ("git push —force", "plain dashes"),
        ("git push\u200b", "U\\+200B"),
        ("git push.*--force", "no wildcard"),
        ("git push:*", "no wildcard"),
        ("git push *", "no wildcard"),
        ("Bash(git push:*)", "cannot be a pattern"),
        ("echo '--> x'", "it holds >"),
    ],
)
def test_a_pattern_that_cannot_be_read_is_refused_with_the_cause(pattern, cause):
    with pytest.raises(InvalidInput, match=cause):
        gates.checked([pattern], [], [])


@pytest.mark.parametrize("glob", ["", "../x", "!a", "a/{b", 'a"b', "*a" * 8])
def test_so_is_a_glob(glob):
    with pytest.raises(InvalidInput, match="cannot be a glob"):
        gates.checked([], [glob], [])


def test_a_pattern_as_people_paste_it_is_the_plain_one():
    pasted = [
        "`git push --force`",
        " git\u00a0push\t --force\r\n",
        '"git" push --force',
        "$ git push --force",
    ]
    assert gates.checked(pasted, [], []).commands == ("git push --force",)
    assert (
        gates.checked(["rm -rf *"], ["db\\old\\"], []).text() == "command rm -rf *; write db/old/"
    )


WORDS = [
    *PIECES,
    "git ",
    "push ",
    "rm ",
    "mv ",
    "sed ",
    "-i ",
    "-t ",
    "-C ",
    "-- ",
    "*",
    "~",
    "set ",
]


@given(st.lists(st.sampled_from(WORDS)).map("".join))
def test_any_line_is_judged_and_any_pattern_is_refused_or_stored_whole(text):
    gate = gates.Gate(("git push",), ("a",), ("rm",))
    call = Call(text, [], "/code", "/code")
    assert call.is_readable or not (call.breach(gate, ()) or call.proves("rm"))
    call.breach(gate, ()), call.proves("rm"), call.folders()
    try:
        stored = gates.checked([text], [], [])
    except InvalidInput:
        return
    assert gates.read(stored.text()) == stored
    assert Call(stored.commands[0], [], "/code", "/code").breach(stored, ())
