"""The error for a user's mistake."""


class BadInputError(Exception):
    """A file, option or installation can't be used. The message names the cause and is shown without a traceback."""
