"""Messages from past conversations, each between its neighbours."""

from collections.abc import Iterator, Sequence

from gitmem._cli.text import Line, split_lines
from gitmem.records import Message

_WIDTH = len("assistant") + 2


def messages(found: Sequence[Message]) -> Iterator[Line]:
    for number, message in enumerate(found):
        if number:
            yield Line()
        when = (message.time or "")[:16].replace("T", " ")
        yield Line(("yellow", f"session {message.session}"), ("dim", f"  {when}"))
        yield from map(_neighbour, message.before)
        for index, row in enumerate(split_lines(message.text)):
            label = "" if index else f"> {message.role}"
            yield Line(("bold", f"{label:{_WIDTH + 2}}"), row, hang=_WIDTH + 2)
        yield from map(_neighbour, message.after)


def _neighbour(message: Message) -> Line:
    return Line(("dim", f"  {message.role:{_WIDTH}}{' '.join(message.text.split())}"), clip=True)
