"""The one exception that users are meant to see."""


class ScreamError(ValueError):
    """An expected failure. The message is one line, and starts with the name at fault."""
