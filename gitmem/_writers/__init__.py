"""The writers. Each reads a revision, gets a plan, guards it, merges it onto head and commits."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = [
    "amending",
    "approval",
    "backlog",
    "dispatch",
    "endings",
    "model",
    "prompts",
    "run_log",
    "skills",
]

if TYPE_CHECKING:
    from gitmem._writers import (
        amending,
        approval,
        backlog,
        dispatch,
        endings,
        model,
        prompts,
        run_log,
        skills,
    )
else:
    __getattr__ = _lazy.modules(__name__, __all__)
