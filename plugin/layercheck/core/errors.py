"""The errors that are neither a test's fault nor a runtime's."""


class BadInputError(Exception):
    """A file, option or installation can't be used. The message names the cause and is shown without a traceback."""


class ConverterNotReachedError(Exception):
    """Raised by a backend that fails before its converter has seen the graph. It never counts as a refusal."""
