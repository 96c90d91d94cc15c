"""Keeps other libraries' logs quiet."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def silent_logs() -> Iterator[None]:
    """For libraries that would log a query's literals or a target's address."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)
