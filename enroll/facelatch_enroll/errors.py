"""Why something cannot be enrolled or read."""


class Unusable(Exception):  # noqa: N818
    """The text is one line: what is wrong, and what to do about it."""


class PoorFace(Unusable):
    """The picture is honest, but has no face good enough. Others of the same person may do."""


class Duplicate(Unusable):
    """The face is that of `person`, who is enrolled already."""

    def __init__(self, person: str) -> None:
        super().__init__("this face is already enrolled under another name")
        self.person = person
