"""One top-level block: reading an entry from its source, and writing the source of an entry."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitmem._entries import comments, front_matter, ids, lead_ins, limits, spans
from gitmem._entries.metadata import KEYS, Metadata
from gitmem._text import readable
from gitmem.errors import InvalidInput

_MARKER = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])(?: {1,4}(?=\S)|[ \t]|(?=\n)|$)")
_USUAL = re.compile(
    r"- ([^\s<\udc80-\udcff][^<\r\n\udc80-\udcff]*+)"
    r"(?:(?<= )<!-- gitmem: id=([0-9a-f]{12})(?: type=([a-z]+))? -->)?\n"
)
"""Most entries are one line with no more than an id and a type, and one match reads them."""
_ONLY_COMMENTS = re.compile(r"(?:\s*+<!--(?:(?!-->).)*+-->)++\s*", re.DOTALL)
_ATX = re.compile(r" {0,3}(#{1,6})(?:[ \t]+(.*))?$")


class Block(NamedTuple):
    kind: str
    """`entry`, `heading`, or `other` for a rule, a plain comment or an empty item."""
    shape: str
    gap: str
    """The blank lines above it."""
    raw: str
    text: str = ""
    metadata: Metadata = {}  # noqa: RUF012 (a Mapping, never changed)
    claim: str = ""
    """The id that an entry has unless another has it first: its stamp, or its text's hash."""
    level: int = 0

    @property
    def stamped(self) -> bool:
        return self.metadata.get("id") == self.claim

    @property
    def words(self) -> str:
        """Its text and its cues: all that it says in anyone's own words."""
        when = self.value("when")
        return f"{self.text}\n{when}" if when else self.text

    def value(self, key: str) -> Any:
        """What its comment says under a key, as that key is read; None if it says nothing."""
        if key == "pin" and self.value("gate"):
            return True  # A gate pins its rule, even if somebody took the word out.
        return KEYS[key].value(self.metadata.get(key))

    def unfolded(self) -> Sequence[Block]:
        return (self,)


class Folded(Block):
    """Stands for a run of bulleted items, and takes up their lines."""

    blocks: Sequence[Block]

    @classmethod
    def of(cls, run: Sequence[Block]) -> Folded:
        folded = cls("other", "folded", "", "".join([block.gap + block.raw for block in run]))
        folded.blocks = run
        return folded

    def unfolded(self) -> Sequence[Block]:
        return self.blocks


def unfolded(found: Sequence[Block]) -> list[Block]:
    whole: list[Block] = []
    for block in found:
        whole += block.blocks if isinstance(block, Folded) else (block,)
    return whole


def read(shape: str, gap: str, raw: str) -> Block:
    if shape != "item" or not (usual := _USUAL.fullmatch(raw)):
        return read_any(shape, gap, raw)
    text, id, type = usual.groups()
    text = text.rstrip()
    metadata = {"id": id, "type": type} if type else {"id": id} if id else {}
    return Block("entry", shape, gap, raw, text, metadata, id or ids.of_text(text))


def read_any(shape: str, gap: str, raw: str) -> Block:
    source = _source(raw)
    if shape == "heading":
        if "\n" not in source and (atx := _ATX.match(source)):
            title = (atx[2] or "").strip()
            bare = title.rstrip("#")
            title = bare.rstrip() if not bare or bare[-1] in " \t" else title
            return Block("heading", shape, gap, raw, title, level=len(atx[1]))
        title, _, underline = source.rpartition("\n")
        level = 1 if "=" in underline else 2
        return Block("heading", shape, gap, raw, " ".join(title.split()), level=level)
    if shape == "rule" or (shape == "html" and _ONLY_COMMENTS.fullmatch(source)):
        return Block("other", shape, gap, raw)
    source, metadata = comments.split(source)
    text = comments.unescape(_without_marker(source) if shape == "item" else source).strip()
    if not text:
        return Block("other", shape, gap, raw)
    if "id" in metadata:
        metadata["id"] = (KEYS["id"].value(metadata["id"]) or "").lower()
    claim = metadata["id"] if ids.is_id(metadata.get("id", "")) else ids.of_text(text)
    return Block("entry", shape, gap, raw, text, metadata, claim)


def _source(raw: str) -> str:
    if "\r" in raw:
        raw = raw.replace("\r\n", "\n").replace("\r", "\n")
    return spans.plain_marker(readable(raw[:-1]))


def bullet(block: Block) -> str:
    """An item's bullet or number; "" for any other block."""
    return block.raw.split(None, 1)[0] if block.shape == "item" else ""


def is_step(block: Block) -> bool:
    return lead_ins.step_number(block) is not None


def _without_marker(source: str) -> str:
    marker = _MARKER.match(source)
    if not marker:
        return source
    if "\n" not in source:
        return source[marker.end() :]
    width = _width(marker[0])
    first, *rest = source[marker.end() :].split("\n")
    return "\n".join([first, *(_dedent(line, width) for line in rest)])


def _width(marker: str) -> int:
    return max(len(marker.expandtabs(4)), len(marker.rstrip()) + 1)


def _dedent(line: str, width: int) -> str:
    column = index = 0
    while column < width and line[index : index + 1] in (" ", "\t"):
        column += 1 if line[index] == " " else 4 - column % 4
        index += 1
    return line[index:]


def read_all(text: str) -> tuple[list[Block], str]:
    """Split text that ends a line into its blocks, and the blank lines after the last."""
    lines = spans.split_lines(text)
    if len(text) > limits.SOURCE_LENGTH:
        spans.refuse_long_runs(lines)
    blocks: list[Block] = []
    position = 0
    for shape, first, end in spans.find(lines):
        gap, raw = "".join(lines[position:first]), "".join(lines[first:end])
        position = end
        if len(raw) > limits.SOURCE_LENGTH:
            raise spans.too_large(lines, first)
        above = blocks[-1] if shape == "html" and blocks else None
        if (
            above
            and above.kind == "entry"
            and not above.metadata
            and not (gap and above.shape == "item")
            and comments.is_comment(raw)
        ):
            blocks[-1] = read(above.shape, above.gap, above.raw + gap + raw)
            continue
        block = read(shape, gap, raw)
        if not limits.fits_entry(block.text):
            raise spans.too_large(lines, first)
        blocks.append(block)
    return blocks, "".join(lines[position:])


def clean(text: str) -> str:
    """Return the text as it will be stored, or refuse what no entry can hold."""
    if not limits.fits_entry(text):
        raise InvalidInput(
            "the text is larger than the limit of 64 KB an entry",
            "split it, or keep it in a file and use `gitmem import`",
        )
    text = readable(text).replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(r"\A[\s\ufeff]+", "", text).rstrip()
    if not text:
        raise InvalidInput("the text is empty", "give the words to remember")
    if re.search("[\0\ud800-\udfff]", text):
        raise InvalidInput("the text holds binary data", "give plain text")
    return text


def heading(title: str, level: int) -> Block:
    title = " ".join(title.split())
    closing = " #" if title.endswith("#") else ""
    return read("heading", "\n", f"{'#' * min(level, 6)} {title}{closing}\n")


def entry(text: str, metadata: Metadata, like: Block | None = None) -> Block:
    """Write an entry, shaped like another where that reads back as the same text."""
    body = comments.escape(text)
    sources = [_item(marker, body) for marker in ("- ", "* ")]
    if like and like.shape == "item":
        marker = _MARKER.match(_source(like.raw))
        sources.insert(
            0, _item(marker[0].ljust(len(marker[0].rstrip()) + 1) if marker else "- ", body)
        )
    elif like:
        sources.insert(0, body)
    if like and like.text == text:
        sources.insert(0, comments.split(_source(like.raw))[0].rstrip("\n"))
    # A file has one front matter, so its rivals wait as list items until one of them is chosen.
    was_rival = like is not None and "conflict" in like.metadata and front_matter.is_all(text)
    may_lead = was_rival or (like is not None and like.shape == "front")
    if was_rival:
        sources.insert(0, body)
    for source in sources:
        for raw in _stamped(source, metadata):
            found, _ = read_all(raw)
            same = len(found) == 1 and found[0].text == text and found[0].metadata == metadata
            if same and (may_lead or found[0].shape != "front"):
                return found[0]._replace(gap=like.gap if like else "")
    # Only hand-written metadata too garbled to be written back gets here.
    known = {
        key: value for key, value in metadata.items() if re.fullmatch(r"[\w.,:/-]*", key + value)
    }
    if known != metadata:
        return entry(text, known, like)
    return read(
        "item", like.gap if like else "", f"-\n{_item('  ', body)}\n" + _stamp_line(metadata)
    )


def _item(marker: str, body: str) -> str:
    indent = " " * _width(marker)
    first, *rest = body.split("\n")
    return "\n".join([marker + first, *(indent + line if line else "" for line in rest)])


def _stamp_line(metadata: Metadata, indent: int = 2) -> str:
    return f"{' ' * indent}{comments.write(metadata)}\n" if metadata else ""


def _stamped(source: str, metadata: Metadata) -> list[str]:
    if not metadata:
        return [source + "\n"]
    marker = _MARKER.match(source)
    below = f"{source}\n{_stamp_line(metadata, _width(marker[0]) if marker else 0)}"
    # After a closing fence or a table's row, a comment on the same line would break the block.
    return [below] if "\n" in source else [f"{source} {comments.write(metadata)}\n", below]
