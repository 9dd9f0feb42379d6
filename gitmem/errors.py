"""The errors gitmem raises. Each names its cause and, as `hint`, the next step."""


class GitmemError(Exception):
    """Something gitmem was asked to do could not be done; memory is unchanged."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class InvalidInput(GitmemError):
    """A text, name, date, plan or setting is malformed or past a limit."""


class NotFound(GitmemError):
    """No entry, revision, project, file or remote goes by that name."""


class Ambiguous(GitmemError):
    """A prefix or name fits more than one thing."""


class Disabled(GitmemError):
    """The `enabled` or `write_enabled` setting forbids this."""


class StoreError(GitmemError):
    """The store cannot be used: it is locked, damaged, full, read-only or too new."""
