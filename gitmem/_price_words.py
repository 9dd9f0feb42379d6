"""What a run will ask of a model, in words."""

from gitmem._format import count
from gitmem.records import Learning, Price


def price(of: Price | Learning) -> str:
    """Such as `12 conversations in 2 requests, with up to 41,000 tokens`."""
    requests = f"{count(of.requests, 'request')}, with up to {_rounded_up(of.tokens):,} tokens"
    return (
        f"{count(of.conversations, 'conversation')} in {requests}" if of.conversations else requests
    )


def _rounded_up(tokens: int) -> int:
    step = 1000 if tokens > 10_000 else 100
    return -(-tokens // step) * step


def payment(of: Price | Learning) -> str:
    return f"That uses {of.payer}, and the model's replies come on top."
