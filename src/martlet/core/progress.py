"""How the library says what it is doing, without printing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Silent. The CLI passes a subclass that writes to stderr."""

    @contextmanager
    def task(self, description: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yield a function that advances the task by some of its `total`."""
        yield lambda done: None

    def note(self, message: str) -> None:
        """Something that the user should know, such as a file that was passed over."""
