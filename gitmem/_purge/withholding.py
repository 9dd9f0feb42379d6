"""When a project comes to be shared, the purges that it went through in private stay private.

An announcement holds a fingerprint, against which a reader can test guesses. It would also make
the others' machines erase that text from their own words.
"""

from gitmem._home.scope import Scope
from gitmem._purge.repository import prune, rewrite_refs
from gitmem._purge.rewrite import CommitGraph
from gitmem._store import purge_log
from gitmem._store.transaction import Transaction


def withhold(work: Transaction, shared: Scope) -> None:
    """Take the announcements out of a private history that is about to be that of `shared`.

    Each leaves an empty revision with its name and time. So a person's machines all arrive at the
    same history, and one that a remote already has with its announcement is still recognised.
    """
    announced = CommitGraph(work.repository, [work.head.commit]).purges
    if not announced:
        return
    with purge_log.editing(work.scope.home) as known:
        private = announced.keys() - known.teams
        for id in private:
            known.withhold(announced[id], work.scope.name, shared.name)
    rewrite_refs(work, (), unannounced=private)
    prune(work)
