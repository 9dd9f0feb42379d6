"""A host's rules refuse a push. A hook in a local repository says what the host would."""

import sys

import pytest

from gitmem._sync.transport import faults
from gitmem._sync.transport.address import Address
from tests.sync.people import add, everything_in, failure, hook, sync, texts

RULES = "error: GH013: Repository rule violations found for refs/heads/gitmem/global.\n"
UNBLOCK = "https://github.com/me/memory/security/secret-scanning/unblock-secret/2abc"
SECRET = f"""{RULES}
- GITHUB PUSH PROTECTION
  {"—" * 41}
    Resolve the following violations before pushing again

    - Push cannot contain secrets

     (?) Learn how to resolve a blocked push
     https://docs.github.com/code-security/secret-scanning/working-with-secret-scanning-and-push-protection/working-with-push-protection-from-the-command-line#resolving-a-blocked-push

      —— Acme Access Token {"—" * 22}
       locations:
         - commit: 6f2b9be9f72b0e99e53247053aa8f3a8c227fa27
           path: MEMORY.md:3

       (?) To push, remove secret from commit(s) or follow this URL to allow the secret.
       {UNBLOCK}
"""
REFUSALS = [
    (SECRET, "holds a secret (Acme Access Token; MEMORY.md:3)", "gitmem purge --text -"),
    (SECRET, "holds a secret", UNBLOCK),
    (f"{RULES}- Changes must be made through a pull request.", "a pull request", "gitmem/**/*"),
    (f"{RULES}- Commits must have verified signatures.", "gitmem does not sign", "exempt"),
    (
        "error: GH007: Your push would publish a private email address.",
        "an email address that you keep private",
        "https://github.com/settings/emails",
    ),
    ("error: GH006: Protected branch update failed for x.", "protects the branch", "gitmem/"),
    ("error: GH001: Large files detected.", "too large", "gitmem purge"),
    (
        "GitLab: You are not allowed to push code to protected branches on this project.",
        "GitLab protects the first branch",
        "make that the default branch",
    ),
    (
        "GitLab: You are not allowed to force push code to a protected branch on this project.",
        "GitLab protects the first branch",
        "Protected branches",
    ),
    (
        "GitLab:\nA default branch (e.g. main) does not yet exist for shop/team-memory",
        "is empty",
        "README",
    ),
    ("GitLab: Commit message does not follow the pattern 'JIRA-'", "a rule at", "exempt"),
    ("GitLab: Author 'me@laptop' is not a member of team", "the author", "user.email"),
]


@pytest.mark.parametrize(("said", "cause", "cure"), REFUSALS, ids=[row[1] for row in REFUSALS])
def test_a_refusal_gives_its_cause_and_cure(laptop, remote, said, cause, cure):
    add(laptop, "Global fact.", "-g")
    hook(remote, "pre-receive", f"cat <<'END'\n{said}\nEND\nexit 1")
    result = failure(laptop)
    assert cause in result["error"] and cure in result["hint"]
    (remote / "hooks/pre-receive").unlink()
    sync(laptop)


@pytest.mark.parametrize(
    ("reason", "said", "hint"),
    [
        ("push declined due to repository rule violations", "", "exempt"),
        ("push declined due to repository rule violations", SECRET, "gitmem purge"),
        ("push declined due to email privacy restrictions", "", "settings/emails"),
        ("protected branch hook declined", "", "protection"),
        ("deny updating a hidden ref", "", "ask its owner"),
        ("[rejected] (fetch first)", SECRET, "run `gitmem sync` again"),
        ("failed to update ref", "error: cannot lock ref: is at a but expected b", "again"),
    ],
)
def test_a_host_may_give_a_reason_that_no_hook_can(reason, said, hint):
    assert hint in faults.refusal(Address("git@example.com:me/memory.git"), reason, said).hint


REFUSING = """
import sys
lines = []
def read():
    while size := int(sys.stdin.buffer.read(4), 16):
        lines.append(sys.stdin.buffer.read(size - 4).decode().strip())
def write(*texts):
    print(*(f"{len(text) + 4:04x}{text}" for text in texts), "0000", sep="", end="", flush=True)
read()
write("version=1")
read()
write(*(f"ng {line.split()[2]} {sys.argv[1]}" for line in lines[1:]))
"""
"""Git's `proc-receive` hook can give any reason, as a host does."""


@pytest.mark.parametrize(
    ("reason", "tries"),
    [
        ("push declined due to repository rule violations", 1),
        ("push declined due to email privacy restrictions", 1),
        ("cannot force-push to this protected branch", 1),
        ("failed to update ref", 3),
    ],
)
def test_only_what_may_be_a_race_is_tried_again(laptop, remote, reason, tries):
    add(laptop, "Global fact.", "-g")
    (remote / "refusing.py").write_text(REFUSING)
    laptop.git("config", "receive.procReceiveRefs", "refs/heads/gitmem", cwd=remote)
    hook(remote, "proc-receive", f"echo >> tries\nexec '{sys.executable}' refusing.py '{reason}'")
    assert reason in failure(laptop)["error"]
    assert (remote / "tries").read_text() == "\n" * tries


def test_a_purge_gets_past_a_secret_and_forgetting_it_does_not(laptop, remote):
    add(laptop, "Global fact.", "-g")
    id = add(laptop, "The gate opens to marzipan.", "-g")
    history = "git log -p $(cut -d' ' -f2)"
    hook(remote, "pre-receive", f"{history} | grep -q marzipan || exit 0\necho '{SECRET}'; exit 1")
    laptop.run("forget", "-g", id)
    assert "gitmem purge --text -" in failure(laptop)["hint"]
    laptop.run("purge", "--text", "-", "--yes", stdin="marzipan")
    sync(laptop)
    assert "Global fact." in everything_in(remote) and "marzipan" not in everything_in(remote)


def test_a_team_works_in_a_repository_that_starts_with_a_readme(laptop, desktop, bare):
    team = bare("team.git")
    (laptop.project / "README.md").write_text("- Made by the host.\n")
    for call in ("add README.md", "commit -qm Start", f"push -q {team} HEAD:refs/heads/main"):
        laptop.git(*call.split())
    hook(team, "update", '[ "$1" != refs/heads/main ]')
    for machine in (laptop, desktop):
        machine.run("team", "join", team, "--yes")
    laptop.run("share", add(laptop, "Never deploy on Fridays."), "--yes")
    sync(laptop, desktop)
    desktop.run("team", "accept", "--all")
    assert texts(desktop, "--team") == ["Never deploy on Fridays."]
