"""Commands that turn search by meaning on and off."""

from gitmem._cli.call import Call
from gitmem._cli.text import Line, count


def setup(call: Call) -> None:
    """Download the models for search by meaning.

    It needs the extra `gitmem[semantic]`, and fetches 120 MB once. No other command downloads
    them, and no text leaves this machine. Run it again to repair the models, or after a large
    import.

        gitmem semantic setup
    """
    entries = call.memory.setup_semantic()
    lines = [Line(f"The models are ready, and have read {count(entries, 'entry')}.")]
    if call.memory.setting("search.semantic") == "off":
        lines.append(Line("To use them: gitmem config set search.semantic rerank"))
    call.answer({"entries": entries}, lines)


def remove(call: Call) -> None:
    """Delete the models and their vectors.

    Search then goes by words alone.

        gitmem semantic remove
    """
    call.memory.remove_semantic()
    call.answer(None, [Line("The models are gone. Search goes by words alone.")])
