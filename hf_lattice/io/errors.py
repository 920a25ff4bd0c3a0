"""The error for input that a user can fix."""

from os import PathLike


class InputError(ValueError):
    """A fault in a user's file. The message reads `file:line: cause`."""

    def __init__(self, cause: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        place = ":".join(str(part) for part in (path, line) if part is not None)
        super().__init__(f"{place}: {cause}" if place else cause)
