"""Runs each load in a process of its own, a few at a time.

So a load starts with nothing patched, its memory is given back in full, and a crash costs only that one model.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar, cast

from .setting import STOCK

T = TypeVar("T")
Item = TypeVar("Item")

MOST_JOBS = 8  # by default, since each may take a gigabyte
_THREADS = 64  # they only wait: for a process, or for the result of an identical model
_PRELOADED = (
    "transformers.models.auto.tokenization_auto",
    "transformers.utils.chat_template_utils",
    "huggingface_hub._snapshot_download",
    "huggingface_hub.repocard",
    "tokenizer_compat.loading.seam",
    "tokenizer_compat.saving.seam",
)


class Failure(Exception):
    """A function failed in its process. The message is for the user."""


def cause(error: BaseException) -> str:
    """Return why a load failed, for the user."""
    if "trust_remote_code" in str(error):
        return "its tokenizer is remote code, which tokenizer-compat never runs"
    return str(error).strip() or type(error).__name__


class Workers:
    """A context manager. Leaving it ends the processes that still run."""

    def __init__(self, jobs: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        jobs = jobs or min(cores, MOST_JOBS)
        self._slots = threading.Semaphore(jobs)
        self._threads = ThreadPoolExecutor(max(_THREADS, jobs))
        self._context = _context()
        self._guard = threading.Lock()  # of the next two
        self._running: set[BaseProcess] = set()
        self._is_closed = False
        self._turns: dict[Hashable, threading.Lock] = {}
        self._done: dict[Hashable, tuple[tuple[object, ...], object]] = {}  # the arguments, and a result or a Failure

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        with self._guard:
            self._is_closed = True
            for process in self._running:
                process.terminate()
        self._threads.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
        """Call a function that uses `run` or `once` for all the items together, and yield the results in order."""
        return self._threads.map(function, items)

    def once(self, key: Hashable, function: Callable[..., T], *arguments: object) -> T:
        """Run the function once for all callers with this key. Only those with the same arguments share a failure."""
        key = function, key
        with self._turns.setdefault(key, threading.Lock()):
            if key not in self._done:
                try:
                    self._done[key] = arguments, self.run(function, *arguments)
                except Failure as failure:
                    self._done[key] = arguments, failure
        first, result = self._done[key]
        if not isinstance(result, Failure):
            return cast(T, result)
        if first == arguments:
            raise Failure(*result.args)
        return self.run(function, *arguments)

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Return the function's result from a new process, in which the shim is off. Raise `Failure` if it has none."""
        with self._slots:
            reader, writer = self._context.Pipe(duplex=False)
            process = self._context.Process(target=_work, args=(writer, function, arguments), daemon=True)
            with reader:
                with writer, self._guard:
                    if self._is_closed:
                        raise Failure("it was interrupted")
                    try:
                        process.start()
                    except (OSError, EOFError) as error:
                        raise Failure(f"no process could be started for it: {cause(error)}") from error
                    self._running.add(process)
                try:
                    result = reader.recv()
                except (OSError, EOFError):
                    result = Failure("its process died, perhaps for lack of memory; try --jobs 1")
            with self._guard:
                self._running.remove(process)
                process.join()
        if isinstance(result, Failure):
            raise result
        return cast(T, result)


def _context() -> Any:
    """Return a way to start processes: where possible, as forks of one that has imported transformers for them all."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(
        [*(name for name in list(sys.modules) if name.startswith("tokenizer_compat.")), *_PRELOADED]
    )
    with STOCK.in_variables(), _deaf_to_interrupts():
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Have the processes that are started inside ignore Ctrl-C, which would end their imports with a traceback."""
    is_main = threading.current_thread() is threading.main_thread()  # no other may set a handler
    before = signal.signal(signal.SIGINT, signal.SIG_IGN) if is_main else None
    try:
        yield
    finally:
        if before is not None:
            signal.signal(signal.SIGINT, before)


def _work(writer: Connection, function: Callable[..., object], arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and ends this process
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # or the collector would walk, and so copy, all that was imported
    logging.getLogger("tokenizer_compat").disabled = True  # the report says it better
    try:
        STOCK.apply()
        result = function(*arguments)
    except BaseException as error:  # a panic in Rust is no Exception
        result = Failure(cause(error))
    with suppress(BrokenPipeError):
        writer.send(result)
