"""The docs' links lead somewhere, and the commands that they show exist."""

import re
import shlex
from pathlib import Path

import pytest

from gitmem._cli import catalog
from gitmem._cli.call import Call
from gitmem._cli.params import declared

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https://)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def shown_commands(page):
    yield from re.findall(r"`gitmem\s([^`]+)`", prose(page))
    for language, block in FENCED.findall(page.read_text("utf-8")):
        start = {"sh": r"(?:^ *|&& )", "console": r"^ *\$ "}.get(language, "(?!)")
        yield from re.findall(rf"{start}gitmem ([^&|\n]+)", block, re.MULTILINE)


def exists(command):
    words = shlex.split(command, comments=True)
    if words[0] == "help" or words[0].startswith("-"):
        return True
    names = (
        " ".join(words[:2]),
        words[0],
        *(n for n in catalog.COMMANDS if [n.split()[0]] == words),
    )
    name = next((each for each in names if each in catalog.COMMANDS), None)
    if not name:
        return False
    params = (each.param for owner in (Call, catalog.load(name)) for each in declared(owner))
    known = {flag for param in params for flags in param.flags for flag in flags.split("/")}
    options = words[: words.index("--")] if "--" in words else words
    return {word for word in options if re.fullmatch(r"--?[a-z][a-z-]*", word)} <= known


@each_page
def test_commands_and_their_flags_exist(page):
    assert [each for each in shown_commands(page) if not exists(each)] == []


def test_a_wrong_command_or_flag_is_noticed():
    assert exists("runs approve RUN --entry ID") and exists("runs")
    assert not any(map(exists, ("lern", "learn --cheap", "runs aprove RUN")))
