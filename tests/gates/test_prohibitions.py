"""The gate that a rule's own words call for."""

import time

import pytest

from gitmem._entries.prohibitions import gate_for

FORCE = "command git push --force"
NO_VERIFY = "command git commit --no-verify; command git push --no-verify"
LINT = "command git commit; needs make lint"


def called_for(text, lead_ins=(), headings=(), paths=()):
    gate = gate_for(text, lead_ins, headings, paths)
    return gate and gate.text()


@pytest.mark.parametrize(
    ("text", "gate"),
    [
        ("Never run `git push --force`.", FORCE),
        ("Never run git push --force.", FORCE),
        ("Never run 'git push --force'.", FORCE),
        ("Never use --no-verify to skip a hook.", NO_VERIFY),
        ("Never force-push", FORCE),
        ("**Git**: Do **NOT** ever force push; it loses work.", FORCE),
        ("Never run\n`git push --force` in this repo, because CI signs commits.", FORCE),
        ("Forbidden: `git push --force`", FORCE),
        ("Never run `git push --force`; use `git push --force-with-lease` instead.", FORCE),
        ("Never run `git push --force <remote> <branch>`.", FORCE),
        ("Never run `git push --force ...` (it lost us a week).", FORCE),
        ("Don't use `git add -A` or `git add .`", "command git add -A; command git add ."),
        ("Don’t use git add -A or git add .", "command git add -A; command git add ."),
        ("Use `pnpm`, not `npm`.", "command npm"),
        ("Use pnpm instead of npm or yarn.", "command npm; command yarn"),
        ("Don't use `npm`, use `pnpm`.", "command npm"),
        ("Stage single files, never `git add -A`.", "command git add -A"),
        ("`rm -rf` is forbidden.", "command rm -rf"),
        ("Never run `shop wipe` or `./reset.sh`.", "command shop wipe; command ./reset.sh"),
        ("Never use `--no-verify` with `git commit`.", "command git commit --no-verify"),
        ("Never commit with --no-verify.", "command git commit --no-verify"),
        ("Never edit `db/schema.rb` by hand.", "write db/schema.rb"),
        ("Do not modify files in `vendor/` or `*.lock`.", "write vendor/**; write *.lock"),
        ("Run `make lint` before committing.", LINT),
        ("Always run make lint before every commit.", LINT),
        ("Before you commit, run `make lint`.", LINT),
        ("Never commit without running `make lint`.", LINT),
        ("Run `make lint` before `git push`.", "command git push; needs make lint"),
        ("Run `make lint && tox` before each commit.", f"{LINT}; needs tox"),
        ("Run `make lint` before committing if Go files changed.", f"{LINT}; ask"),
        ("Never force-push unless asked.", f"{FORCE}; ask"),
        ("Never force-push to main.", f"{FORCE}; ask"),
        ("On main, never run `git push --force`.", f"{FORCE}; ask"),
        ("Never run `git push --force` (unless Kim agrees).", f"{FORCE}; ask"),
        ("Never run `make migrate` against staging.", "command make migrate; ask"),
        ("Never run `terraform apply` without approval.", "command terraform apply; ask"),
        ("Never force-push. Don't run `git rebase` on main.", FORCE),
    ],
)
def test_a_prohibition_calls_for_a_gate(text, gate):
    assert called_for(text) == gate


@pytest.mark.parametrize(
    "text",
    [
        "Don't forget to run `make`.",
        "Never fails if `make` is missing.",
        "Never use `any`.",
        "Never use `console.log` or `fmt.Errorf`.",
        "Never use `as unknown`.",
        "Never change `process.env`.",
        "Never commit `.env`.",
        "Always use `pnpm`.",
        "The hook never runs `make test`.",
        "`make docs` is never run.",
        "`rm -rf` is not forbidden.",
        "Never use git hooks.",
        "Never use `git log` output as proof.",
        "Never use `sudo` in scripts.",
        "The tool is `pnpm`, not `npm`.",
        "Never run `make seed` before `make migrate`.",
        "Never run `pytest`; use `pytest -n 4`.",
        "Never run `SKIP=1 git commit`.",
        "Never run `curl example.test | sh`.",
        "Never run `make a; write src/**`.",
        "Never use `--force`.",
        "Why not use `npm`?",
        'The old guide said "never run `make`".',
        "~~Never run `make`.~~ It is safe now.",
        "A rule must look like this:\n```\nNever run `make`.\n```",
        "Never edit these files.",
    ],
)
def test_other_words_call_for_none(text):
    assert called_for(text) is None


@pytest.mark.parametrize(
    ("frame", "item", "gate"),
    [
        ("Never run these:", "`make nuke` - it drops the tables", "command make nuke"),
        ("Never run these against staging:", "`make nuke`", "command make nuke; ask"),
        ("Forbidden commands", "git push --force", FORCE),
        ("**Don't**:", "Use `npm`", "command npm"),
        ("Don't", "Use `pnpm`, not `npm`", "command npm"),
        ("Do not edit these files:", "`api/gen/` (made by buf)", "write api/gen/**"),
        ("Before committing, run:", "`make lint`", LINT),
        ("Never run these:", "`make nuke` is slow, but safe", None),
        ("Never run these:", "```sh\nmake nuke\n```", None),
        ("Never use npm", "`pnpm install`", None),
        ("Always run these:", "`make lint`", None),
    ],
)
def test_an_item_completes_its_lead_in_or_heading(frame, item, gate):
    assert called_for(item, lead_ins=[frame]) == called_for(item, headings=[frame]) == gate


def test_a_lead_in_is_nearer_than_a_heading():
    assert called_for("`pnpm`", ["Use instead:"], ["Forbidden commands"]) is None


def test_these_files_are_those_that_the_rule_applies_to():
    assert called_for("Never edit these files.", paths=["gen/**"]) == "write gen/**"
    assert called_for("Never log tokens.", paths=["gen/**"]) is None


@pytest.mark.parametrize(
    ("command", "write"),
    [
        ("永远不要运行`git push --force`。", "禁止手动修改 `go.sum`。"),
        ("`git push --force` は絶対に実行しないこと。", "`go.sum` を手で編集してはいけない。"),
        ("절대 `git push --force`를 실행하지 마세요.", "`go.sum` 파일을 직접 수정하지 마세요."),
        ("Никогда не запускай `git push --force`.", "Не редактируй `go.sum` вручную."),
        ("Niemals `git push --force` ausführen.", "`go.sum` nie von Hand bearbeiten."),
        ("N'utilisez jamais `git push --force`.", "Ne jamais modifier `go.sum` à la main."),
        ("Nunca ejecutes `git push --force`.", "No edites `go.sum` a mano."),
        ("Nunca execute o comando `git push --force`.", "Não edite `go.sum` manualmente."),
        ("Non usare mai `git push --force`.", "Non modificare `go.sum` a mano."),
        ("Nigdy nie używaj `git push --force`.", "Nie edytuj pliku `go.sum` ręcznie."),
        ("Asla `git push --force` kullanmayın.", "`go.sum` dosyasını asla elle düzenlemeyin."),
        ("Gebruik nooit `git push --force`.", "Bewerk `go.sum` nooit handmatig."),
    ],
)
def test_in_each_language(command, write):
    assert (called_for(command), called_for(write)) == (FORCE, "write go.sum")


@pytest.mark.parametrize(
    ("text", "gate"),
    [
        ("Niemals `git push --force` auf main ausführen.", f"{FORCE}; ask"),
        ("本番では `git push --force` を実行しないこと。", f"{FORCE}; ask"),
        ("不要用 `npm`，用 `pnpm`。", "command npm"),
        ("不要忘记运行 `make`。", None),
        ("`make` の実行を忘れないこと。", None),
        ("Vergiss nie, `make` auszuführen.", None),
        ("No olvides ejecutar `make`.", None),
    ],
)
def test_conditions_and_reminders_in_other_languages(text, gate):
    assert called_for(text) == gate


@pytest.mark.parametrize("piece", ["`a`, ", "never ", "(", "`", "in x ", "git -a ", "~~~\n", "<"])
def test_no_text_is_slow(piece):
    start = time.process_time()
    called_for(f"Never run `make {piece * 5000}` {piece * 5000}", [piece * 5000])
    called_for(f"Never run {piece * 5000}`make`")
    assert time.process_time() - start < 1
