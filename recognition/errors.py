from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class BadInput(Exception):
    """A file that cannot be used. The message is one line for the user; the caller adds the file's name."""


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Put the file's name before the cause."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from None
