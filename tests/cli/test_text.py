import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem._cli.text import Line, cells, safe, safe_json, table


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\x1b[2Jb", "a\\x1b[2Jb"),
        ("real\rfake", "real\\x0dfake"),
        ("one\ntwo", "one\\x0atwo"),
        ("\x9b31m", "\\x9b31m"),
        ("safe\u202eexe.txt", "safe<U+202E>exe.txt"),
        ("hid\U000e0041den", "hid<U+E0041>den"),
        ("naïve 日本語 עברית 👩‍💻\ttab", "naïve 日本語 עברית 👩‍💻\ttab"),
    ],
)
def test_characters_that_command_a_terminal_are_spelled_out(text, shown):
    assert safe(text) == shown


@given(st.text())
def test_json_keeps_its_value_and_holds_no_control_character(text):
    document = safe_json(json.dumps([text], ensure_ascii=False))
    assert json.loads(document) == [text]
    assert safe(document) == document


def test_changed_words_are_coloured_or_else_bracketed():
    line = Line("port ", ("old", "15"), ("new", "16"))
    assert line.render() == ["port [-15-]{+16+}"]
    assert line.render(colour=True) == ["port \x1b[9;31m15\x1b[0m\x1b[1;4;32m16\x1b[0m"]


def test_a_long_line_wraps_under_its_text_on_a_terminal_only():
    line = Line("  id  ", "the quick brown fox jumps over the lazy dog", hang=6)
    assert line.render(width=27) == [
        "  id  the quick brown fox",
        "      jumps over the lazy",
        "      dog",
    ]
    assert len(line.render()) == 1


@given(st.text("ab 語", max_size=200), st.integers(26, 60))
def test_wrapping_fits_the_width_and_loses_no_text(text, width):
    rows = Line("  id  ", text, hang=6).render(width=width)
    assert all(cells(row) <= width for row in rows)
    assert re.sub(" ", "", "".join(rows)) == "id" + text.replace(" ", "")


def test_a_clipped_line_says_that_it_was_cut():
    assert Line("a long summary", clip=True).render(width=9) == ["a long..."]


def test_columns_align_by_the_width_on_screen():
    rows = [[("", "東京"), ("", ""), ("", "x")], [("", "pc"), ("", ""), ("", "y")]]
    assert [line.render()[0] for line in table(rows)] == ["東京  x", "pc    y"]
