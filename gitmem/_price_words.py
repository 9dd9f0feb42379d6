"""What a run will ask of a model, in words."""

from gitmem._format import count
from gitmem.records import Learning, Price

_MANY_CONVERSATIONS = 10


def of_a_dream(cost: Price) -> str:
    said = f"This dream reads {price(cost)}. {payment(cost)}"
    if cost.conversations >= _MANY_CONVERSATIONS:
        said += " `gitmem learn` reads past conversations for a fraction of that."
    return said


def price(of: Price | Learning) -> str:
    """Such as `12 conversations in 2 requests, with up to 41,000 tokens`."""
    requests = f"{count(of.requests, 'request')}, with up to {_rounded_up(of.tokens):,} tokens"
    what = count(of.conversations, "conversation") if of.conversations else "memory"
    return f"{what} in {requests}"


def _rounded_up(tokens: int) -> int:
    step = 1000 if tokens > 10_000 else 100
    return -(-tokens // step) * step


def payment(of: Price | Learning) -> str:
    return f"That uses {of.payer}, and the model's replies come on top."
