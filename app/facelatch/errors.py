"""The one error that users are meant to see."""

from typing import Self


class Problem(Exception):  # noqa: N818
    """Something was refused or failed. The text is one line: the cause, and what to do about it."""

    def by_itself(self) -> Self:
        """To be kept for later, without the frames and the causes that it holds on to."""
        return type(self)(*self.args)
