import pytest

from gitmem._entries import ids
from gitmem._entries.merge import merge
from tests.entries.scopes import contents, entries, merged, texts, tree

ID = "3f9a1c2e7b04"
PORT = "- Tests need Postgres 15 on port 5433\n"
VPN = "- Staging deploys go through the VPN\n"
LINT = "- Lint before every commit\n"


def stamped(text, keys=""):
    return f"- {text} <!-- gitmem: {f'id={ID} {keys}'.strip()} -->\n"


def both_ways(base, ours, theirs):
    result = merged(base, ours, theirs)
    assert result == merged(base, theirs, ours)
    return result


def test_each_field_takes_the_side_that_changed_it():
    base = stamped("Use tabs", "type=fact conf=0.5 pin")
    ours = stamped("Use spaces", "type=fact conf=0.5")
    theirs = stamped("Use tabs", "type=rule conf=0.5 pin team=web")
    assert both_ways(base, ours, theirs) == stamped("Use spaces", "type=rule conf=0.5 team=web")


def test_a_change_of_text_beats_a_delete():
    edit = PORT.replace("15", "16")
    assert both_ways(PORT + VPN, edit + VPN, VPN) == edit + VPN


def test_a_move_does_not_beat_a_delete():
    base, moved = f"# A\n{PORT}{VPN}# B\n{LINT}", f"# A\n{VPN}# B\n{LINT}{PORT}"
    assert both_ways(base, moved, base.replace(PORT, "")) == f"# A\n{VPN}# B\n{LINT}"


def test_a_stamp_does_not_beat_a_delete():
    stamp = f"{PORT[:-1]} <!-- gitmem: id={ids.of_text(PORT[2:])} type=rule -->\n"
    assert both_ways(PORT + VPN, stamp + VPN, VPN) == VPN


def test_a_move_and_an_edit_combine():
    base = {"MEMORY.md": PORT + VPN}
    moved = {"MEMORY.md": VPN, "db.md": f"# Database\n{LINT}{PORT}"}
    result = both_ways(base, moved, {"MEMORY.md": PORT.replace("15", "16") + VPN})
    assert result == {**moved, "db.md": moved["db.md"].replace("15", "16")}


@pytest.mark.parametrize(
    "base",
    [
        "| service | port |\n|---|---|\n| api | 8000 |\n| web | 3000 |\n",
        "- Ports in use on this host\n  - api 8000\n  - web 3000\n",
    ],
)
def test_changes_to_different_lines_of_one_entry_combine(base):
    ours, theirs = base.replace("8000", "8001"), base.replace("3000", "3001")
    assert both_ways(base, ours, theirs) == ours.replace("3000", "3001")


def test_a_change_of_indentation_combines_with_an_edit_of_another_line():
    base = "```yaml\njobs:\n  test: yes\nlint: yes\nimage: old\n```\n"
    ours, theirs = base.replace("lint", "  lint"), base.replace("old", "new")
    assert both_ways(base, ours, theirs) == ours.replace("old", "new")


def test_a_change_of_indentation_beats_a_delete():
    base = "```yaml\njobs:\n  test: yes\nlint: yes\n```\n"
    edit = base.replace("lint", "  lint")
    assert both_ways(base + VPN, edit + VPN, VPN) == edit + VPN


def test_lines_that_both_sides_add_at_one_spot_are_kept_whole():
    base, ours, theirs = (f"```\nstart\n{new}end\n```\n" for new in ("", "x {\n}\n", "y {\n}\n"))
    assert both_ways(base, ours, theirs) == "```\nstart\nx {\n}\ny {\n}\nend\n```\n"


@pytest.mark.parametrize("more", ["  - a\n  - b\n", "  - b\n  - c\n"])
def test_a_child_that_both_sides_add_is_added_once(more):
    assert both_ways(PORT, PORT + "  - b\n", PORT + more) == PORT + more


def test_a_short_item_that_both_sides_give_children_stays_one_entry():
    api, web = "  - the api listens on 8000\n", "  - web is served from 3000\n"
    assert both_ways("- Ports\n", "- Ports\n" + api, "- Ports\n" + web) == "- Ports\n" + api + web


def test_a_renumbered_list_and_an_edit_combine():
    base, renumbered = f"1.{PORT[1:]}", f"1.{VPN[1:]}2.{PORT[1:]}"
    assert both_ways(base, renumbered, base.replace("15", "16")) == renumbered.replace("15", "16")


def test_rival_edits_both_stay_as_flagged_entries_with_derived_ids():
    sides = [stamped(f"Postgres {version}", "type=rule") for version in (15, 16, 17)]
    rivals = entries(both_ways(*sides))
    assert {(e.text, e.id, e.conflict_id, e.type) for e in rivals} == {
        (text, ids.derive(ID, text), ID, "rule") for text in ("Postgres 16", "Postgres 17")
    }
    assert merge(*map(tree, sides)).conflicts == 1


def test_three_machines_reach_the_same_rivals_in_any_order():
    base, a, b, c = (stamped(f"Postgres {version}") for version in (15, 16, 17, 18))
    one, other = merged(base, merged(base, a, b), c), merged(base, a, merged(base, b, c))
    assert sorted(one.splitlines()) == sorted(other.splitlines())
    assert [entry.conflict_id for entry in entries(one)] == [ID] * 3


def test_a_settled_conflict_stays_settled():
    rivals = merged(*(stamped(f"Postgres {version}") for version in (15, 16, 17)))
    assert both_ways(rivals, stamped("Postgres 17"), rivals + VPN) == stamped("Postgres 17") + VPN


def test_a_machine_that_merely_still_had_an_entry_does_not_bring_it_back():
    assert both_ways(PORT + VPN, VPN, PORT + VPN + LINT) == VPN + LINT


def test_one_fact_added_on_two_machines_is_one_entry():
    assert both_ways(VPN, VPN + PORT, VPN + PORT + LINT) == VPN + PORT + LINT


def test_unrelated_histories_share_their_headings():
    result = both_ways({}, {"MEMORY.md": f"## Rules\n{PORT}"}, {"MEMORY.md": f"## Rules\n{VPN}"})
    assert result["MEMORY.md"] in (f"## Rules\n{PORT}{VPN}", f"## Rules\n{VPN}{PORT}")


def test_a_renamed_heading_takes_the_other_sides_new_entry():
    base = f"## Notes\n{PORT}{VPN}"
    renamed = base.replace("Notes", "Setup")
    assert both_ways(base, renamed, base + LINT) == renamed + LINT


def test_a_deleted_heading_stays_for_a_new_entry():
    base = f"# A\n{PORT}# B\n{VPN}"
    assert both_ways(base, f"# A\n{PORT}", base + LINT) == f"# A\n{PORT}# B\n{LINT}"


def test_a_new_order_and_an_edit_combine():
    base, order = PORT + VPN + LINT, LINT + PORT + VPN
    assert both_ways(base, order, base.replace("15", "16")) == order.replace("15", "16")


def test_files_are_added_renamed_and_deleted():
    base = {"a.md": PORT, "b.md": VPN}
    ours, theirs = {"c.md": PORT, "b.md": VPN}, {"a.md": PORT + LINT, "d.md": "New\n"}
    assert both_ways(base, ours, theirs) == {"c.md": PORT + LINT, "d.md": "New\n"}


def test_a_file_that_one_side_changed_is_taken_byte_for_byte():
    odd = "\ufeff*   Tests  need Postgres 16 on port 5433 \r\n\r\n\r\n+ more"
    base = {"a.md": PORT, "b.md": VPN}
    result = both_ways(base, {**base, "a.md": odd}, {**base, "b.md": VPN + LINT})
    assert result == {"a.md": odd, "b.md": VPN + LINT}


def test_a_change_of_encoding_and_an_edit_combine():
    def notepad(text):
        return text.replace("\n", "\r\n").encode("utf-16")

    result = merge(tree(PORT), tree(notepad(PORT)), tree(PORT + VPN))
    assert contents(result.files) == {"MEMORY.md": notepad(PORT + VPN)}


def test_a_ticked_box_and_a_rewording_are_both_kept():
    base = "- [ ] Rotate the staging keys on Friday\n"
    ticked, reworded = base.replace("[ ]", "[x]"), base.replace("Friday", "Monday")
    assert both_ways(base, ticked, reworded) == ticked.replace("Friday", "Monday")


def test_a_rollback_keeps_a_later_edit_and_says_so():
    parent, dream, head = (stamped(f"Postgres {version}") for version in (15, 16, 17))
    result = merge(tree(dream), tree(head), tree(parent + VPN), prefer_ours=True)
    assert contents(result.files) == {"MEMORY.md": (head + VPN).encode()}
    assert [(note, node.block.text) for note, node in result.notes] == [("kept", "Postgres 17")]


def test_undoing_a_merge_returns_its_sources_beside_a_result_that_was_edited_since():
    parent, dream, head = stamped("A") + VPN, stamped("C"), stamped("C, edited")
    result = merged(dream, head, parent, prefer_ours=True, apart={ID})
    assert sorted(texts(result)) == ["A", "C, edited", VPN[2:-1]]
    assert not any(entry.conflict for entry in entries(result))


@pytest.mark.parametrize("first_half", ["", PORT.replace("15", "16")], ids=["deleted", "edited"])
def test_undoing_a_split_keeps_one_half_if_the_whole_cannot_return(first_half):
    parent = f"{PORT[:-1]}, lint before every commit\n"
    assert merged(PORT + LINT, first_half + LINT, parent, prefer_ours=True) == first_half + LINT


def test_only_the_chosen_entries_are_rolled_back():
    dream, head, parent = tree(LINT), tree(LINT), tree(PORT + LINT + VPN)
    result = merge(dream, head, parent, prefer_ours=True, only=[parent.entries[2]])
    assert contents(result.files) == {"MEMORY.md": (LINT + VPN).encode()}


def versions(*numbers):
    """One entry as sync leaves it when these versions of it are rivals."""
    result = stamped(f"Postgres {numbers[0]}")
    for number in numbers[1:]:
        result = merged(stamped("Postgres 1"), result, stamped(f"Postgres {number}"))
    return result


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "left"),
    [
        (versions(16), versions(16, 17), versions(18), (17, 18)),
        (versions(16), versions(16, 17), "", (17,)),
        (versions(16, 17), versions(16), versions(17), (16, 17)),
        (versions(16, 17), versions(16), versions(16, 17).replace("s 16", "s 18"), (18,)),
        (versions(16, 17), versions(16), versions(16, 17, 18), (16, 18)),
        (versions(16, 17, 18), versions(16, 17), versions(17, 18), (17,)),
        ("", versions(16), versions(16, 17), (16, 17)),
    ],
)
def test_a_split_into_rivals_revives_no_wording_that_the_other_side_replaced(
    base, ours, theirs, left
):
    result = entries(both_ways(VPN + base, VPN + ours, VPN + theirs))[1:]
    assert sorted(entry.text for entry in result) == [f"Postgres {number}" for number in left]
    assert {entry.conflict_id if len(left) > 1 else entry.id for entry in result} == {ID}
    assert {entry.conflict for entry in result} == {len(left) > 1}


def test_a_pin_follows_its_wording_into_a_dispute():
    result = entries(both_ways(versions(16), versions(16, 17), stamped("Postgres 16", "pin")))
    assert {e.text: e.pinned for e in result} == {"Postgres 16": True, "Postgres 17": False}


def test_rivals_that_a_person_unflagged_stay_so():
    base = versions(16, 17)
    result = entries(
        both_ways(base, base.replace(f" conflict={ID}", ""), base.replace("s 17", "s 18"))
    )
    assert {e.text: e.conflict for e in result} == {"Postgres 16": False, "Postgres 18": False}
