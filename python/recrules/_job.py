"""The threads, limits and progress bar of one call."""

import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

from recrules import _arguments
from recrules._core.job import Job, cores
from recrules.errors import InputError, LimitError

__all__ = ["Job", "Progress", "running"]

_BAR_AFTER = 1.0  # seconds
_EXPLODING = 5_000_000  # candidates
_MAX_THREADS = 1024


class Progress:
    """A bar that appears once a job has run for a while, and a warning if its results explode."""

    def __init__(self, title: str, *, show: bool | None, advice: str) -> None:
        self._title, self._show, self._advice = title, show, advice
        self._started = time.monotonic()
        self._bar: Any = None
        self._warned = show is False or not advice

    def __call__(self, done: float, found: int, memory: int) -> None:
        elapsed = time.monotonic() - self._started
        if elapsed < _BAR_AFTER:
            return
        if self._bar is None and (_is_watched() if self._show is None else self._show):
            with warnings.catch_warnings(action="ignore"):  # a notebook without widgets gets a bar of text
                from tqdm.auto import tqdm

            layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
            self._bar = tqdm(
                desc=self._title, total=1.0, leave=False, bar_format=layout, mininterval=0.2, miniters=0
            )
            self._bar.start_t -= elapsed
        if self._bar is not None:
            if found:
                self._bar.set_postfix_str(f"{found:,} found", refresh=False)
            self._bar.update(done - self._bar.n)
        if not self._warned and done < 0.5 and (found > _EXPLODING or (elapsed > 10 and done < 0.01)):
            self._warned = True
            write = print if self._bar is None else self._bar.write
            progress = f", with about {done:.0%} done" if done else ""
            write(
                f"recrules: this search is exploding: {found:,} candidates and {memory / 1e6:,.0f} MB after "
                f"{elapsed:.0f} s{progress}. To make it smaller, {self._advice}.",
                file=sys.stderr,
            )

    def close(self) -> None:
        """Remove the bar."""
        if self._bar is not None:
            self._bar.close()


@contextmanager
def running(
    title: str,
    *,
    n_jobs: int = -1,
    progress: bool | None = None,
    timeout: float | None = None,
    max_memory: int | str | None = None,
    client: Any = None,
    advice: str = "",
) -> Iterator[Job]:
    """A job for the Rust calls in the block, which share its budget.

    `advice` says how to make the job smaller, as in "raise min_support". With a Dask `client`, searches
    for rules and patterns run on its cluster.
    """
    if timeout is not None and (
        isinstance(timeout, bool) or not isinstance(timeout, Real) or not timeout > 0
    ):
        raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r}")
    limit = None if max_memory is None else _arguments.byte_count(max_memory, "max_memory")
    report = Progress(title, show=progress, advice=advice)

    def farm(name: str, search: bytes) -> list[bytes]:
        from recrules import _cluster

        return _cluster.farm(client, job, name, search)

    if client is not None and not hasattr(client, "scheduler_info"):
        raise InputError(f"client must be a distributed.Client, not {client!r}")
    job = Job(_threads(n_jobs), timeout, limit, report, None if client is None else farm)
    try:
        yield job
    except LimitError as error:
        if not advice:
            raise
        raise LimitError(f"{error}; {advice}, or allow more") from None
    finally:
        report.close()


def _threads(n_jobs: int) -> int:
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or not 0 < abs(n_jobs) <= _MAX_THREADS:
        raise InputError(f"n_jobs must be 1 to {_MAX_THREADS} threads, or -1 for all cores, not {n_jobs!r}")
    return n_jobs if n_jobs > 0 else max(1, cores() + 1 + n_jobs)


def _is_watched() -> bool:
    """Whether a person sees stderr: it is a terminal, or this is a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
