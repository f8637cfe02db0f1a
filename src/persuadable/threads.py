"""The thread count of BLAS, which changes the last digits of a sum, and so of a fitted model."""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController


@functools.cache
def _find_blas_libraries() -> ThreadpoolController:
    """The search takes about 10 ms, which is too long to repeat for each batch."""
    import scipy.linalg  # noqa: F401  (It loads NumPy's BLAS and its own.)

    return ThreadpoolController().select(user_api="blas")


class SharedBlasLimit:
    """The limit is process-wide, so it must hold until the last overlapping caller exits."""

    def __init__(self) -> None:
        self._lock, self._limits, self._caller_count = threading.Lock(), ExitStack(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._caller_count:
                self._limits.enter_context(_find_blas_libraries().limit(limits=1))
            self._caller_count += 1
        try:
            yield
        finally:
            with self._lock:
                self._caller_count -= 1
                if not self._caller_count:
                    self._limits.close()


limit_blas_threads = SharedBlasLimit()
