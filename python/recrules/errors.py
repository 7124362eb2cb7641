"""What recrules raises."""


class Error(Exception):
    """The base of every error that recrules raises on purpose."""


class InputError(Error, ValueError):
    """The data or an argument cannot be used. The message names the cause and the fix."""


class LimitError(Error):
    """A job spent its time or its memory. The message says what to change."""
