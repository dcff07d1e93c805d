"""Run work in daemon threads, and yield the results as they finish."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


def in_threads(count: int, work: Callable[[], Iterator[T]]) -> Iterator[T]:
    """Yield what `count` threads yield. They are daemons, so Ctrl-C does not wait for them."""
    made: queue.SimpleQueue[tuple[T] | BaseException | None] = queue.SimpleQueue()

    def relay() -> None:
        try:
            for item in work():
                made.put((item,))
            made.put(None)
        except BaseException as error:
            made.put(error)

    for _ in range(count):
        threading.Thread(target=relay, daemon=True).start()
    while count:
        item = made.get()
        if isinstance(item, BaseException):
            raise item
        if item is None:
            count -= 1
        else:
            yield item[0]


def map_in_threads(count: int, work: Callable[[K], T], items: Sequence[K]) -> Iterator[tuple[K, T]]:
    """Each item with its result, as they finish."""
    waiting = iter(list(items))
    return in_threads(count, lambda: ((item, work(item)) for item in waiting))
