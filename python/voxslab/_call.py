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

# `signal` wraps it, and takes several times as long to turn numbers into enums.
_signal: Any = importlib.import_module("_signal")
STOPPING_SIGNALS = (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP, _signal.SIGALRM)


class ThreadState(threading.local):
    call: Call | None = None  # The innermost.
    held: Call | None = None  # Gets the exceptions of signals instead.
    is_in_library = False  # So this Python code is a callback, or a finalizer that interrupts one.


this_thread = ThreadState()
driver_process = 0  # The process that started a driver.
is_exiting = False


def start_driver() -> None:
    """Precedes a call that lists or opens devices."""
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
    """Stands in for a signal's handler during a call, and gives its exception to that call."""

    def __init__(self, handler: Callable[[int, FrameType | None], object], call: Call) -> None:
        self.handler, self.call = handler, call

    def __call__(self, number: int, frame: FrameType | None) -> None:
        try:
            self.handler(number, frame)
        except BaseException as error:
            if not this_thread.call and not self.call.handlers:
                raise  # The call has ended, and no library is in the way.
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

    An exception cannot pass through C. One from a callback or from Ctrl-C is therefore kept, cancels
    the work at its next callback, and is raised when the library has returned.
    """

    def __init__(self, turn: AbstractContextManager[Any] | None = None) -> None:
        """`turn` is held throughout. It is a context's, if the calls use one."""
        self.turn = turn
        self.kept: list[Any] = []
        self.warnings: list[str] = []
        self.error: BaseException | None = None
        self.reword: Callable[[str], str] = str  # For the messages of failures and warnings.
        self.handlers: list[tuple[int, Deferring]] = []
        self.endings: ExitStack | None = None

    @property
    def ending(self) -> ExitStack:
        """What happens when the block ends, within its turn."""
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
            if self.turn:
                refuse_fork()
                self.turn.__enter__()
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
                if self.turn:
                    self.turn.__exit__(None, None, None)
            finally:
                self.leave()
        self.raise_kept_error()
        for message in map(self.reword, self.warnings):
            if self.outer:
                self.outer.warnings.append(message)
            elif not kind:
                warn(message)

    def leave(self) -> None:
        self.kept.clear()  # Callbacks refer to this call.
        this_thread.call = self.outer
        while self.handlers:
            number, deferring = self.handlers.pop()
            if _signal.getsignal(number) is deferring:  # Else the handler has set another.
                _signal.signal(number, deferring.handler)

    def defer_signals(self) -> None:
        """Python would raise a handler's exception as a callback begins, where ctypes drops it."""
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
        """What vxs_NAME returns. An argument may also be text, a path, an array or a volume."""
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
        """The structs of a function that takes an index, and gives NULL past the last."""
        found: list[Any] = []
        while info := self.info(name, *arguments, len(found)):
            found.append(info)
        return found

    def handle(self, name: str, *arguments: Any) -> int:
        """What a function creates in its last argument. The caller destroys it."""
        out = ctypes.c_void_p()
        self(name, *arguments, ctypes.byref(out))
        return out.value or 0

    def create(self, name: str, *arguments: Any, kind: str = "") -> int:
        """The same, until the block ends. `kind` is by default the "job" of "job_create"."""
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
        """Of an array's first value or of a volume. Anything else is returned as it is."""
        if isinstance(value, np.ndarray):
            self.kept.append(value)
            return value.__array_interface__["data"][0]
        return getattr(value, "_as_parameter_", value)

    def guard(self, callback: Callable[..., object]) -> Callable[..., int]:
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
        """For a field `log`. Warnings wait for the block's end, since a filter may raise them."""
        if level == constant("LOG_WARNING"):
            self.warnings.append(decode(message))

    def progress(self, task: str) -> Callable[[int, int], object]:
        """For a field `progress`. Without one, Ctrl-C would not stop the work."""
        report = current_report.get()
        return lambda done, total: report and report(task, done, total)


def unlocked(callback: Callable[..., object]) -> Callable[..., None]:
    """Marks a callback that the library lets use it, as it does those that read and write slices."""

    def call(*arguments: Any) -> None:
        was_in_library, this_thread.is_in_library = this_thread.is_in_library, False
        try:
            callback(*arguments)
        finally:
            this_thread.is_in_library = was_in_library

    return call
