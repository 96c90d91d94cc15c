"""Makes calls to BigQuery side by side, but no more at once or in a second than is allowed."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

# The calls of this share of a second may go at once.
_BURST_SECONDS = 0.2


class Calls:
    def __init__(self, at_once: int, per_second: float) -> None:
        self._at_once, self._gap = at_once, 1 / per_second
        self._slots, self._lock = threading.Semaphore(at_once), threading.Lock()
        self._due = 0.0
        self._stopped = threading.Event()
        # Work on a table waits for its dry runs, so the two cannot share threads.
        self._tables, self._dry_runs = ThreadPoolExecutor(at_once), ThreadPoolExecutor(at_once)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Make one call inside the block."""
        with self._slots:
            with self._lock:
                now = time.monotonic()
                self._due = max(self._due, now - _BURST_SECONDS) + self._gap
                wait = self._due - now
            if self._stopped.wait(max(0, wait)):
                raise KeyboardInterrupt
            yield

    def each_table[T, R](self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        return list(self._tables.map(work, items))

    def each_dry_run[T, R](self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Results in order. Few wait in line, so that a failure stops the rest."""
        waiting: deque[Future[R]] = deque()
        for item in items:
            waiting.append(self._dry_runs.submit(work, item))
            if len(waiting) > 8 * self._at_once:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def close(self) -> None:
        self._stopped.set()
        self._tables.shutdown(cancel_futures=True)
        self._dry_runs.shutdown(cancel_futures=True)
