"""The store's folder on this machine: its layout, scopes, settings and local state.

Nothing here loads git or the parser.
"""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = ["digests", "ledger", "settings_file", "trace_output"]

if TYPE_CHECKING:
    from gitmem._home import digests, ledger, settings_file, trace_output
else:
    __getattr__ = _lazy.modules(__name__, __all__)
