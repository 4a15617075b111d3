"""Calls the library, and turns its statuses, messages and callbacks into Python's.

with Call() as call:
    reader = call.create("reader_open", path, call.describe("reader_desc", log=call.log))
    call("reader_seek", reader, 0, z)
"""

from __future__ import annotations

import ctypes
import importlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from types import FrameType
from typing import Any

import numpy as np

from ._errors import ERRORS, Error, ForkError, InvalidError, warn
from ._fields import converters_of
from ._library import constant, decode, encode, function, struct
from ._progress import current_report

# The public module `signal` wraps this one, but is several times slower, because it makes enums.
_signal: Any = importlib.import_module("_signal")
STOPPING_SIGNALS = (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP, _signal.SIGALRM)


class ThreadState(threading.local):
    call: Call | None = None  # The innermost open Call.
    held: Call | None = None  # Within `uninterrupted`, this receives the exceptions of signals.
    # True during a C call. Any Python code that runs then is a callback or a finalizer.
    is_in_library = False


this_thread = ThreadState()
driver_process = 0  # The id of the process that started a driver, or 0.
is_exiting = False


def start_driver() -> None:
    """Must precede any call that lists or opens devices, so that a later fork is noticed."""
    global driver_process
    refuse_fork()
    stop_if_abandoned()
    driver_process = os.getpid()


def is_forked() -> bool:
    return driver_process not in (0, os.getpid())


def refuse_fork() -> None:
    if is_forked():
        raise ForkError(
            "this process was forked after its parent had used OpenCL, and a driver would hang in "
            "it; start it with multiprocessing's method 'spawn' or 'forkserver' instead"
        )


class Deferring:
    """Wraps a signal's handler during a Call, and stores the handler's exception in that Call."""

    def __init__(self, handler: Callable[[int, FrameType | None], object], call: Call) -> None:
        self.handler, self.call = handler, call

    def __call__(self, number: int, frame: FrameType | None) -> None:
        try:
            self.handler(number, frame)
        except BaseException as error:
            if not this_thread.call and not self.call.handlers:
                raise  # The Call has ended, so the exception need not pass through C.
            (this_thread.held or this_thread.call or self.call).error = error


def begin_exit() -> None:
    global is_exiting
    is_exiting = True


def stop_if_abandoned() -> None:
    """Quietly ends a daemon thread at exit, since the driver must not be unloaded under it."""
    if is_exiting and threading.current_thread() is not threading.main_thread():
        raise SystemExit


class Call:
    """A `with` block of calls, which keeps alive what they point at, and frees what they create.

    An exception cannot pass through C. So an exception from a callback or from Ctrl-C is stored,
    cancels the work at its next callback, and is raised when the library has returned.
    """

    def __init__(self, lock: AbstractContextManager[Any] | None = None) -> None:
        """`lock` is held for the whole block. If the calls use a context, it is the context's."""
        self.lock = lock
        self.kept: list[Any] = []
        self.warnings: list[str] = []
        self.error: BaseException | None = None
        self.reword: Callable[[str], str] = str  # For the messages of failures and warnings.
        self.handlers: list[tuple[int, Deferring]] = []
        self.endings: ExitStack | None = None

    @property
    def ending(self) -> ExitStack:
        """Clean-ups that run when the block ends, before the lock is released."""
        if self.endings is None:
            self.endings = ExitStack()
        return self.endings

    def __enter__(self) -> Call:  # noqa: PYI034 (typing.Self needs Python 3.11)
        if this_thread.is_in_library:
            raise InvalidError("a progress or watch callback must not use voxslab")
        self.outer = this_thread.call
        try:
            this_thread.call = self
            if not self.outer:
                self.defer_signals()
            if self.lock:
                refuse_fork()
                self.lock.__enter__()
        except BaseException:
            self.leave()
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if self.endings:
                self.endings.close()
        finally:
            try:
                if self.lock:
                    self.lock.__exit__(None, None, None)
            finally:
                self.leave()
        self.raise_kept_error()
        for message in map(self.reword, self.warnings):
            if self.outer:
                self.outer.warnings.append(message)
            elif not kind:
                warn(message)

    def leave(self) -> None:
        self.kept.clear()  # Breaks the reference cycle through the callbacks.
        this_thread.call = self.outer
        while self.handlers:
            number, deferring = self.handlers.pop()
            if _signal.getsignal(number) is deferring:  # The user's handler may have replaced ours.
                _signal.signal(number, deferring.handler)

    def defer_signals(self) -> None:
        """Wraps the handlers of signals, so that their exceptions are stored in this Call.

        Python would otherwise raise them at the start of a callback, where ctypes discards them.
        """
        if threading.get_ident() != threading.main_thread().ident:
            return
        for number in STOPPING_SIGNALS:
            if callable(handler := _signal.getsignal(number)):
                self.handlers.append((number, deferring := Deferring(handler, self)))
                _signal.signal(number, deferring)

    @contextmanager
    def uninterrupted(self) -> Iterator[None]:
        """Holds Ctrl-C back until the end of a `with` block, which must be brief."""
        held = this_thread.held = Call()
        held.error, self.error = self.error, None
        try:
            yield
        finally:
            this_thread.held = None
            self.error = held.error or self.error

    def failure(self, status: int) -> Error:
        return ERRORS.get(status, Error)(self.reword(decode(function("last_error")())))

    def raise_kept_error(self) -> None:
        try:
            if self.error:
                raise self.error
        finally:
            self.error = None

    def value(self, name: str, *arguments: Any) -> Any:
        """Calls vxs_NAME and returns its result. Text, paths, arrays and volumes are converted."""
        converted = [
            encode(a) if isinstance(a, str) or hasattr(a, "__fspath__") else self.address(a)
            for a in arguments
        ]
        called = function(name)
        this_thread.is_in_library = True
        try:
            return called(*converted)
        finally:
            this_thread.is_in_library = False

    def __call__(self, name: str, *arguments: Any) -> None:
        """Calls a function that returns a status, and raises its failure."""
        self.raise_kept_error()
        if status := self.value(name, *arguments):
            self.raise_kept_error()
            raise self.failure(status)

    def info(self, name: str, *arguments: Any) -> Any:
        """The struct that a function such as vxs_volume_describe() points at, or None."""
        pointer = self.value(name, *arguments)
        return pointer.contents if pointer else None

    def infos(self, name: str, *arguments: Any) -> list[Any]:
        """Calls a function whose last argument is an index until it gives NULL, and lists the
        structs.
        """
        found: list[Any] = []
        while info := self.info(name, *arguments, len(found)):
            found.append(info)
        return found

    def handle(self, name: str, *arguments: Any) -> int:
        """Calls a function that creates an object in its last argument. The caller destroys it."""
        out = ctypes.c_void_p()
        self(name, *arguments, ctypes.byref(out))
        return out.value or 0

    def create(self, name: str, *arguments: Any, kind: str = "") -> int:
        """As `handle`, but vxs_KIND_destroy() frees the object when the block ends.

        `kind` is by default the name without its last word, such as "job" for "job_create".
        """
        handle = self.handle(name, *arguments)
        self.ending.callback(self.value, f"{kind or name.rpartition('_')[0]}_destroy", handle)
        return handle

    def describe(self, struct_name: str, /, **values: Any) -> Any:
        """A descriptor with these fields. None leaves a field at its default.

        A pointer takes text, a path, a volume, a list of those, a struct, or numbers, which are
        converted to its type. A callback takes a function, which does not get the argument `user`.
        """
        desc, converters = struct(struct_name)(), converters_of(struct_name)
        desc.struct_size = ctypes.sizeof(desc)
        for name, value in values.items():
            if value is not None:
                if name not in converters:
                    raise TypeError(f"there is no option {name!r}")
                setattr(desc, name, converters[name](self, value))
        self.kept.append(desc)
        return desc

    def address(self, value: Any) -> Any:
        """The address of an array's first value, or a volume's handle. Other values pass unchanged.
        """
        if isinstance(value, np.ndarray):
            self.kept.append(value)
            return value.__array_interface__["data"][0]
        return getattr(value, "_as_parameter_", value)

    def guard(self, callback: Callable[..., object]) -> Callable[..., int]:
        """Wraps a callback for C. An exception is stored in this Call, and cancels the work."""
        def guarded(_user: int, *arguments: Any) -> int:
            try:
                stop_if_abandoned()
                if not self.error:
                    callback(*arguments)
            except BaseException as error:  # noqa: BLE001
                self.error = error
            if not self.error:
                return 0
            function("set_last_error")(constant("ERR_CANCELLED"), b"it was cancelled")
            return constant("ERR_CANCELLED")

        return guarded

    def log(self, level: int, message: bytes) -> None:
        """The callback for a field `log`.

        Warnings are issued when the block ends, because a warnings filter may turn one into an
        exception.
        """
        if level == constant("LOG_WARNING"):
            self.warnings.append(decode(message))

    def progress(self, task: str) -> Callable[[int, int], object]:
        """The callback for a field `progress`. Ctrl-C can stop only work that has such a callback.
        """
        report = current_report.get()
        return lambda done, total: report and report(task, done, total)


def unlocked(callback: Callable[..., object]) -> Callable[..., None]:
    """Wraps a callback that is allowed to call the library, such as one that reads or writes
    slices.
    """

    def call(*arguments: Any) -> None:
        was_in_library, this_thread.is_in_library = this_thread.is_in_library, False
        try:
            callback(*arguments)
        finally:
            this_thread.is_in_library = was_in_library

    return call
