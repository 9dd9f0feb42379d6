import pytest


def offered(machine, line):
    words = f"gitmem {line}"
    env = {
        "_GITMEM_COMPLETE": "complete_bash",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    result = machine.run(env=env)
    assert result.err == ""
    return result.out.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rol", ["rollback"]),
        ("remote a", ["add"]),
        ("log --ki", ["--kind"]),
        ("log --kind dr", ["dream"]),
        ("diff imp", ["import"]),
        ("forget b960", ["b960b4cd"]),
        ("forget -g b960", []),
        ("rollback --entry b960", ["b960b4cd"]),
        ("config get search.sc", ["search.score_floor"]),
        ("search x --scope gl", ["global"]),
        ("forget --session ../bad ", []),
    ],
)
def test_completion(noted, line, expected):
    assert offered(noted, line) == expected


def test_revisions_complete(noted):
    assert noted.json("log")[0]["rev"][:7] in offered(noted, "show ")


def test_descriptions_hold_nothing_that_a_shell_would_run(machine):
    machine.run("add", 'Use $(date) and `id`; say "hi"')
    env = {"_GITMEM_COMPLETE": "complete_zsh", "_TYPER_COMPLETE_ARGS": "gitmem forget "}
    assert ':"Use date and id say hi"' in machine.run(env=env).out
