import time
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gitmem._search import hits
from gitmem.errors import InvalidInput

HASH = "9fceb02d0ae598e95dc970b74767f19372d61af8"
FOUND_BY = {
    "数据库迁移必须先备份": ["迁移", "数据库", "备份数据"],
    "本番環境へのデプロイは金曜日に禁止、猫がいる": ["デプロイ", "ﾃﾞﾌﾟﾛｲ", "金曜日", "猫", "猫は"],
    "배포는 금요일에 하지 않는다": ["배포", "배포를", unicodedata.normalize("NFD", "금요일")],
    "改用Redis缓存": ["redis", "缓存"],
    "ห้ามลบฐานข้อมูล": ["ข้อมูล"],
    "Миграции запускаются перед тёплой сборкой": ["миграция", "МИГРАЦИИ", "теплый", "сборка"],
    "परीक्षण पहले चलाएँ": ["परीक्षण"],
    "The café's résumé parser lives on Straße in Łódź": ["cafe", "RÉSUMÉ", "strasse", "lodz"],
    "Start workers with crew:run": ["crew:run", "crew", "crew run"],
    "The pre-commit hook formats code": ["pre-commit", "precommit", "commit", "formatting"],
    f"Broken since {HASH}": [HASH, HASH[:7], HASH.upper(), "break"],
    "Fixed by 4be1c07": ["4be1c07" + "a" * 33],
    "getUserById caches": ["getUserById", "get_user_by_id", "user by id", "getuserbyid"],
    "See src/billing/tax_rates.py": ["tax_rates.py", "src/billing", "taxRates"],
    "Never push with --force-with-lease": ["--force-with-lease", "--force"],
    "The engine is C++": ["c++"],
    "The launcher is C#": ["C#"],
    "Pin the driver at v1.2.3": ["v1.2.3", "1.2.3", "1.2"],
    "Wheels target python3.11": ["python", "3.11"],
    "Ignore E501 and ECONNRESET": ["e501", "econnreset"],
    "PostgreSQL listens on 5433": ["postgresql", "postgres", "5433", "listnes"],
    "Kubernetes needs a token 🚀": ["kuberntes", "kubernetse", "🚀"],
    "Die Datenbankmigration läuft nachts": ["Migration", "Datenbank"],
    "Zet de firewallinstellingen terug": ["instellingen"],
    "To be or not to be": ["to be"],
}


@pytest.mark.parametrize(("text", "queries"), FOUND_BY.items(), ids=range(len(FOUND_BY)))
def test_an_entry_comes_first_for_each_way_of_asking(notes, text, queries):
    notes.write(*FOUND_BY, "The kernel is C", "Pin the linter at v3.2.1", "Ignore E502")
    for query in queries:
        hits = notes.search(query)
        assert [hit.text for hit in hits[:1]] == [text], query
        assert hits[0].highlights, query


@pytest.mark.parametrize("query", ["zeppelin", "E503", "天气", "", "  ", "***", '"'])
def test_what_is_not_there_is_not_found(notes, query):
    notes.write(*FOUND_BY)
    assert notes.search(query) == []


def test_the_exact_spelling_ranks_first(notes):
    spellings = ["getUserById", "get_user_by_id", "GetUserByID"]
    notes.write(*(f"Call {name}" for name in spellings), "Get the user by id")
    for name in spellings:
        found = notes.texts(name)
        assert (found[0], len(found)) == (f"Call {name}", 4)


@pytest.mark.parametrize(
    "query", ["deploy AND", '"deploy', "deploy:(", "-deploy", "deploy~2^", "[deploy TO", "deploy\0"]
)
def test_syntax_is_only_words(notes, query):
    notes.write("Deploy on Mondays")
    assert notes.texts(query) == ["Deploy on Mondays"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters() | st.sampled_from('"._-:/#+ aB1猫が\u0301\udc80'), max_size=40))
def test_any_query_is_answered(notes, query):
    if not notes.files:
        notes.write(*FOUND_BY)
    for hit in notes.search(query):
        assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.highlights)


def test_a_query_past_the_limit_is_refused(notes):
    notes.write("word")
    assert notes.texts("word " * 819) == ["word"]
    with pytest.raises(InvalidInput, match="4 KB"):
        notes.search("é" * 2049)


def test_quotes_ask_for_a_phrase_where_there_is_one(notes):
    notes.write("Clear the build cache", "Cache the build")
    assert notes.texts('"build cache"') == ["Clear the build cache"]
    assert len(notes.texts('"cache build"')) == 2


def test_headings_and_file_names_are_context(notes):
    notes.commit({"MEMORY.md": "# Staging\n- Use the VPN\n# Other\n- Staging is slow\n"})
    notes.write("Round half up", file="MEMORY-billing.md")
    assert notes.texts("staging") == ["Staging is slow", "Use the VPN"]
    assert notes.texts("billing") == ["Round half up"]


def test_pins_and_importance_order_like_matches_but_bury_none(notes):
    notes.write(
        "Redis one <!-- gitmem: imp=0.1 -->",
        "Redis two <!-- gitmem: imp=1 pin -->",
        "Redis six",
        "Redis eviction <!-- gitmem: imp=0 conf=0.1 -->",
    )
    assert notes.texts("redis") == ["Redis two", "Redis six", "Redis one", "Redis eviction"]
    assert notes.texts("redis eviction")[0] == "Redis eviction"


def test_type_limit_and_floor(notes):
    notes.write(*(f"Tests {n}" for n in range(300)), "Tests hang often <!-- gitmem: type=fix -->")
    assert notes.texts("tests", type="fix", limit=1) == ["Tests hang often"]
    assert [len(notes.search("tests", limit=n)) for n in (0, 3, 10**12)] == [0, 3, 301]
    assert [len(notes.search("tests hang", score_floor=f)) for f in (0, 0.15)] == [10, 1]


def test_an_entry_is_valid_through_the_day_it_expires(notes, monkeypatch):
    notes.write("Freeze <!-- gitmem: expires=2031-05-01 -->", "Thaw <!-- gitmem: expires=0? -->")
    for today, found in (("2031-05-01", {"Freeze", "Thaw"}), ("2031-05-02", {"Thaw"})):
        monkeypatch.setattr(time, "strftime", lambda pattern, today=today: today)
        assert set(notes.texts("freeze thaw")) == found


def test_a_superseded_entry_is_hidden_while_its_successor_stays(notes):
    notes.write(
        "Port 1 <!-- gitmem: id=aaaaaaaaaaaa -->", "Port 2 <!-- gitmem: id=bbbbbbbbbbbb -->"
    )
    notes.write("Port 3 <!-- gitmem: supersedes=aaaaaaaaaaaa,bbbbbbbb -->", file="new.md")
    assert notes.texts("port") == ["Port 3"]
    notes.write("Unrelated", file="new.md")
    assert notes.texts("port") == ["Port 1", "Port 2"]


def test_a_snippet_centres_on_the_match(notes):
    notes.write("Señal " * 200 + "the needles are here " + "filler " * 200)
    (hit,) = notes.search("needle")
    ((start, end),) = hit.highlights
    assert hit.snippet[start:end] == "needles"
    assert hit.snippet.startswith("…Señal ")
    assert hit.snippet.endswith(" filler…")
    assert abs(start - hits.WIDTH / 2) < 20


def test_quotes_in_a_pasted_report_require_nothing(notes):
    right, other = "The parser chokes on tabs in YAML anchors", "Piped input shows as <stdin>"
    notes.write(right, other)
    report = 'The YAML parser fails on anchors that have tabs in them:\n  File "<stdin>", line 1'
    assert notes.texts(report)[0] == right
    assert notes.texts('parser "<stdin>"') == [other]


def test_a_pasted_report_is_about_its_first_line(notes):
    notes.write("Sliders cannot be pickled", "Conda resolves slowly")
    assert notes.texts("Sliders pickled\nConda resolves")[0].startswith("Sliders")
    assert notes.texts("Conda resolves\nSliders pickled")[0].startswith("Conda")


@pytest.mark.parametrize(
    "front",
    [
        "tags: [billing, 'dunning']",
        "tags:\n  - billing\n  - dunning",
        "tags:\n- '#dunning'",
        "aliases: Dunning run, Reminders",
        "keywords: dunning",
    ],
)
@pytest.mark.parametrize("name", ["late.md", "MEMORY-late.md"])
def test_a_tag_or_an_alias_finds_its_file(machine, front, name):
    memory = machine.memory()
    memory.add("Something else.")
    (memory.path() / name).write_text(f"---\n{front}\n---\nReminders go out on the 3rd.\n")
    assert [hit.file for hit in memory.search("dunning")] == [name]
