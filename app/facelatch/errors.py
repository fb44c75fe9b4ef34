"""The one error that users are meant to see."""


class Problem(Exception):  # noqa: N818
    """Something was refused or failed. The text is one line: the cause, and what to do about it."""
