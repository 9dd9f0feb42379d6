"""Each passage is recalled on its own evidence, whatever else memory holds on its topic."""

import pytest

from tests.agents.test_injection import write
from tests.agents.test_recall import said, writing

RELEASE = "Bump the version in pyproject.toml, then tag it."
CUES = 'when="ship a release; publish to users"'


def given(memory, **moment):
    return memory.context(**moment).text


def listed(*notes):
    return {"MEMORY.md": "".join(f"- {note}\n" for note in notes)}


@pytest.mark.parametrize("count", [1, 2, 3, 8])
def test_more_notes_on_a_topic_do_not_silence_it(memory, count):
    notes = [f"Webhook retries stop after {n} failures in region {n}." for n in range(count)]
    write(memory, listed(*notes))
    text = given(memory, prompt="why do webhook retries stop?")
    assert sum(note in text for note in notes) == min(count, 3)


def test_a_cue_brings_a_note_that_shares_no_word_and_is_not_shown(memory):
    write(memory, listed(f"{RELEASE} <!-- gitmem: {CUES} -->", "The API listens on 8080."))
    text = given(memory, prompt="Ship 0.33")
    assert RELEASE in text and "publish to users" not in text
    assert given(memory, prompt="Rename the users table and its columns") == ""
    assert [hit.text for hit in memory.search("publishing")] == [RELEASE]


def test_the_cues_of_a_lapsed_step_bring_nothing(memory):
    steps = f"1. Build it.\n2. {RELEASE} <!-- gitmem: expires=2020-01-01 {CUES} -->\n"
    write(memory, {"MEMORY.md": steps})
    assert given(memory, prompt="Ship a release") == ""


@pytest.mark.parametrize(
    "files",
    [
        {"r.md": f"---\ndescription: Ship a release\n---\n{RELEASE}\n"},
        {"r.md": f"---\ntags: [ops, ship]\n---\n{RELEASE}\n"},
        {"r.md": f"# Ship a release\n\n{RELEASE}\n"},
        {"r.md": f"{RELEASE}\n", "MEMORY.md": "- [Steps](r.md) - ship a release\n"},
    ],
)
def test_what_describes_a_file_is_a_cue_for_it(memory, files):
    write(memory, files)
    assert RELEASE in given(memory, prompt="ship the release")


def test_a_changed_description_is_the_one_that_counts(memory):
    body = "".join(f"## Part {n}\n{RELEASE} {'More. ' * 200}\n" for n in range(2))
    write(memory, {"r.md": f"---\ndescription: Ship a release\n---\n{body}"})
    assert given(memory, prompt="ship a release")
    write(memory, {"r.md": f"---\ndescription: Number things\n---\n{body}"})
    assert given(memory, prompt="ship a release") == ""


@pytest.mark.parametrize(
    ("note", "empty", "telling"),
    [
        (
            "Warum das so ist: Der Export geht nicht ohne VPN.",
            "Warum geht das nicht?",
            "Export ohne VPN",
        ),
        ("Это не работает без туннеля к базе.", "это не работает", "туннель к базе"),
        (
            "Ça ne marche pas sans le tunnel chiffré.",
            "pourquoi ça ne marche pas ?",
            "tunnel chiffré",
        ),
        (
            "El despliegue nocturno no funciona por ahora.",
            "¿por qué no funciona ahora?",
            "despliegue nocturno",
        ),
        (
            "Dlaczego to nie działa: wygasł certyfikat.",
            "dlaczego to nie działa",
            "wygasł certyfikat",
        ),
        ("为什么这个不能用：导出任务需要隧道。", "为什么这个不能用", "导出任务需要什么隧道"),
        (
            "これが動かないのは証明書期限のためです。",
            "これが動かないのはなぜですか",
            "証明書期限について",
        ),
    ],
)
def test_words_that_any_request_holds_bring_nothing_in_any_language(memory, note, empty, telling):
    write(memory, listed(note))
    assert given(memory, prompt=empty) == ""
    assert note in given(memory, prompt=telling)


def test_another_languages_stop_word_still_counts_in_english(memory):
    write(memory, listed("The ci bin is rebuilt nightly."))
    assert given(memory, prompt="is the ci bin stale?")


def test_of_many_notes_on_a_file_the_best_three_come_once_with_a_count(machine, hook, memory):
    notes = [f"src/tax.py has quirk number {n}. {'And so on. ' * 4 * n}" for n in range(5)]
    write(memory, listed(*reversed(notes)))
    text = given(memory, file="src/tax.py")
    assert [n for n in range(5) if f"quirk number {n}" in text] == [0, 1, 2]
    assert "There are 2 more notes" in text
    touch = writing(machine.project / "src/tax.py")
    assert "2 more notes" in said(hook("PreToolUse", **touch))
    assert hook("PreToolUse", **touch) == {}


TREE = "Layout:\n```\nsrc/\n├── tax.py\n└── vat.py\n```"


@pytest.mark.parametrize(
    ("note", "file", "is_given"),
    [
        ("`README.md` is generated from docs/intro.md.", "README.md", True),
        ("`README.md` is generated from docs/intro.md.", "web/README.md", False),
        ("修改src/tax.py之后要重新生成文档。", "src/tax.py", True),
        ("tax.pyを変更したらテストを実行する。", "src/tax.py", True),
        ("The rounding is in ./src/tax.py:41.", "src/tax.py", True),
        ("bin/deploy needs the VPN.", "bin/deploy", True),
        ("We deploy on Mondays.", "bin/deploy", False),
        ("`app/[slug]/page.tsx` is cached for a day.", "app/[slug]/page.tsx", True),
        ("lib/tax.py is dead code.", "src/tax.py", False),
        ("tax.py.bak can go.", "src/tax.py", False),
        (TREE, "src/tax.py", False),
        (
            TREE.replace("```", "").replace("Layout:\n", "Always keep this layout"),
            "src/tax.py",
            False,
        ),
        ("Modules: " + ", ".join(f"m{n}.py" for n in range(12)) + ", tax.py", "src/tax.py", False),
    ],
)
def test_a_note_comes_with_a_file_that_it_is_about(memory, note, file, is_given):
    write(memory, {"MEMORY.md": f"{note}\n"})
    assert bool(given(memory, file=file)) == is_given


@pytest.mark.parametrize(
    ("note", "command", "is_given"),
    [
        ("不要执行make deploy，先问一下。", "make deploy", True),
        ("Run go test with the race detector.", "go test ./...", True),
        ("`go test` needs Docker.", "go test -run X ./a", True),
        ("Always run `make deploy --dry-run` first.", "make deploy", True),
        ("Run ./scripts/deploy.sh only from main.", "bash scripts/deploy.sh prod", True),
        ("`make seed` is slow.", "cd 'a\0' && rm 'b\0' && make seed", True),
        ("`pytest` needs TZ=UTC.", "uv run pytest -x", True),
        ("Then go test it by hand in Pester.", "go test ./...", False),
        ("`cargo test` needs nightly.", "go test ./...", False),
        ("Fix lint findings in batches.", "npm run lint", False),
        ("`gh repo export` writes a backup.", "export A=1", False),
        (
            'Ask Ops first. <!-- gitmem: when="terraform apply" -->',
            "terraform apply -auto-approve",
            True,
        ),
    ],
)
def test_a_note_comes_with_a_command_that_it_is_about(memory, note, command, is_given):
    write(memory, listed(note))
    assert bool(given(memory, command=command)) == is_given


def test_a_note_on_the_whole_command_comes_before_those_on_its_start(memory):
    general = [f"`git push` takes {n} minutes on Mondays." for n in range(4)]
    write(memory, listed(*general, "`git push --force` has lost work here."))
    assert "has lost work" in given(memory, command="git push --force").split("From ")[1]


@pytest.mark.parametrize(
    "command",
    [
        "cd src/ui && sed -i s/a/b/ a.ts",
        "sed -i s/a/b/ src/ui/*.ts",
        "echo x | tee src/ui/new.ts",
        "git show HEAD:src/ui/a.ts",
        "cat 'src/ui/my [old] file.ts'",
        "touch src/ui/new.ts",
        "cp README.md src/ui/new.ts",
        "git mv src/ui/a.ts lib/a.ts",
        "rm -rf src/ui",
        "eslint --stdin-filename=src/ui/a.ts",
        "pytest src/ui/a.ts::case",
    ],
)
def test_a_path_rule_comes_however_a_command_reaches_its_file(machine, memory, command):
    (machine.project / "src/ui").mkdir(parents=True)
    for name in ("a.ts", "my [old] file.ts"):
        (machine.project / "src/ui" / name).write_text("")
    memory.add("No inline styles.", paths="src/ui/**")
    assert "No inline styles." in given(memory, command=command)
    assert given(memory, command=command.replace("src/ui", "src/api")) == ""


@pytest.mark.parametrize(
    ("glob", "fits", "misses"),
    [
        ("app/[slug]/**", "app/[slug]/page.tsx", "app/blog/page.tsx"),
        ("app/[[...all]]/*.tsx", "app/[[...all]]/page.tsx", "app/all/page.tsx"),
        ("app/(shop)/[id]", "app/(shop)/[id]/a.ts", "app/shop/id/a.ts"),
        ("v[12].sql", "db/v1.sql", "db/v3.sql"),
    ],
)
def test_brackets_in_a_glob_may_be_a_folders_own(memory, glob, fits, misses):
    memory.add("Hands off.", paths=glob)
    assert given(memory, file=fits) and not given(memory, file=misses)
