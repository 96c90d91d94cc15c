"""Progress on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from martlet.cli.output import echo
from martlet.core.progress import Progress


class PlainProgress(Progress):
    def note(self, message: str) -> None:
        echo(message, err=True)


class BarProgress(PlainProgress):
    @contextmanager
    def task(self, description: str, total: int) -> Iterator[Callable[[int], None]]:
        from rich import progress
        from rich.console import Console

        columns = (
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
        )
        with progress.Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        ) as bar:
            task = bar.add_task(description, total=total)
            yield lambda done: bar.advance(task, done)
