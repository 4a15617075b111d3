"""Devices, and the contexts that hold volumes on them."""

from __future__ import annotations

import atexit
import os
import threading
import time
import weakref
from collections import deque
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NoReturn

from ._call import (
    Call,
    begin_exit,
    is_forked,
    refuse_fork,
    start_driver,
    stop_if_abandoned,
    this_thread,
)
from ._errors import InvalidError
from ._library import constant, constants, decode, function

# A CPU has no watchdog, but Ctrl-C is noticed only between launches.
LAUNCH_MICROSECONDS = 200_000
POLL_SECONDS = 0.05
EXIT_SECONDS = 10  # For the work of daemon threads to stop. Compiling cannot be cut short.


@dataclass(frozen=True)
class Device:
    """An OpenCL device. `index` or a part of `name` selects it for a Context."""

    index: int
    name: str
    type: str  # "gpu", "cpu" or "other"
    platform: str
    max_memory: int  # In bytes.
    has_float64: bool


def device_of(info: Any) -> Device:
    kind = next(name for name, value in constants("DEVICE").items() if value == info.type)
    name, platform = decode(info.name), decode(info.platform)
    return Device(info.index, name, kind, platform, info.max_memory, bool(info.has_float64))


def devices() -> list[Device]:
    """The devices of every driver. With none, NotFoundError says what to install."""
    start_driver()
    with Call() as call:
        found = call.create("device_list_create")
        return [device_of(info) for info in call.infos("device_list_get", found)]


class Turns:
    """Lets one thread at a time use a context, and frees its volumes between the turns.

    A finalizer may run on any thread, even within a callback of the library. It must neither wait
    for a long run nor enter the library then, so it only leaves its volume here.
    """

    def __init__(self) -> None:
        self.handle = 0
        self.log: object = None  # The context's callback, which destroying it may still call.
        self.lock = threading.RLock()
        self.garbage: deque[tuple[int, object]] = deque()  # Volumes, with the arrays they lie in.
        self.chains: set[object] = set()  # Runs that use the context without a turn.

    def __enter__(self) -> None:
        stop_if_abandoned()
        while not self.lock.acquire(timeout=POLL_SECONDS):
            if this_thread.call:
                this_thread.call.raise_kept_error()  # Such as Ctrl-C's.
        if not self.handle:
            self.lock.release()
            stop_if_abandoned()
            raise InvalidError("the context has been destroyed, since Python is exiting")

    def __exit__(self, *_: object) -> None:
        self.lock.release()
        self.collect()

    def try_turn(self) -> bool:
        is_safe = not this_thread.is_in_library and not is_forked()
        return is_safe and self.lock.acquire(blocking=False)

    def discard(self, volume: int, array: object) -> None:
        self.garbage.append((volume, array))
        self.collect()

    def collect(self) -> None:
        while self.garbage and self.try_turn():
            try:
                if self.garbage:
                    volume, _array = self.garbage.popleft()
                    function("volume_destroy")(volume if self.handle else None)
            finally:
                self.lock.release()

    def close(self, seconds: float = 0) -> None:
        """A context that is still in use after so long is left to the system."""
        if is_forked():
            return
        deadline = time.monotonic() + seconds
        while self.chains or not self.lock.acquire(blocking=False):
            if time.monotonic() >= deadline:
                return
            time.sleep(POLL_SECONDS)
        handle, self.handle = self.handle, 0
        try:
            function("context_destroy")(handle)
        finally:
            self.lock.release()


all_turns: weakref.WeakSet[Turns] = weakref.WeakSet()


@atexit.register  # At import, so that the user's own handlers come first and may still use voxslab.
def close_all() -> None:
    """Stops daemon threads. Destroying a context also saves its programs in the cache."""
    begin_exit()
    for turns in list(all_turns):
        turns.close(EXIT_SECONDS)


def log_to_current_call(_user: int, level: int, message: bytes) -> None:
    if this_thread.call:
        this_thread.call.log(level, message)


class Context:
    """A device, with the volumes on it. It lives as long as any of them.

    Work on NumPy arrays runs in the context of the innermost `with` block, or else in the default
    one. Work on a Volume runs in the volume's own.

    `device` is an index, "gpu", "cpu", or a part of a name. The default is $VOXSLAB_DEVICE, or else
    the best GPU, or else a CPU. `max_memory` and `max_alloc` lower the device's limits, in bytes.
    `cache_dir` is where compiled programs are kept, or "off". `fast_math` trades the reproducible
    bits of your own stencils for speed.
    """

    def __init__(
        self,
        device: Device | str | int | None = None,
        *,
        max_memory: int | None = None,
        max_alloc: int | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        fast_math: bool = False,
        **fields: Any,
    ) -> None:
        start_driver()
        self._turns = turns = Turns()
        self._programs: dict[str, object] = {}  # Those that it has loaded; see Program.
        choice = device.index if isinstance(device, Device) else device
        with Call() as call:
            desc = call.describe(
                "context_desc",
                device=None if choice is None else str(choice),
                max_memory=max_memory,
                max_alloc=max_alloc,
                cache_dir=cache_dir,
                fast_math=fast_math,
                **{"max_launch_us": LAUNCH_MICROSECONDS, **fields},
            )
            desc.log = turns.log = type(desc.log)(log_to_current_call)
            turns.handle = call.handle("context_create", desc)
            weakref.finalize(self, turns.close).atexit = False
            all_turns.add(turns)
            self.device = device_of(call.info("context_device", self))

    @property
    def _as_parameter_(self) -> int:
        return self._turns.handle

    def _call(self) -> Call:
        return Call(self._turns)

    def _any_call(self) -> AbstractContextManager[Call]:
        """The same, but for speed the innermost call itself, if that has this context's turn."""
        call = this_thread.call
        if call and call.turn is self._turns and not this_thread.is_in_library:
            return nullcontext(call)
        return self._call()

    def __repr__(self) -> str:
        return f"<voxslab.Context on {self.device.name}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Context cannot be pickled; open one in the other process")

    def __enter__(self) -> Context:  # noqa: PYI034 (typing.Self needs Python 3.11)
        entered.set((*entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        entered.set(entered.get()[:-1])

    def use(self) -> None:
        """Makes this the default context of all threads."""
        global default
        default = self

    @property
    def counts(self) -> dict[str, int]:
        """Totals such as `uploaded_bytes`, `downloaded_bytes`, `device_bytes` and `launches`."""
        with self._call() as call:
            names = [name.replace("-", "_") for name in constants("COUNT")]
            return {
                name: call.value("context_count", self, constant(f"COUNT_{name.upper()}"))
                for name in names
            }


entered: ContextVar[tuple[Context, ...]] = ContextVar("entered", default=())
default: Context | None = None
opening = threading.Lock()


def current_context() -> Context:
    """The context in which work on NumPy arrays runs. The default one is opened at first use."""
    if chosen := entered.get():
        return chosen[-1]
    refuse_fork()
    with opening:
        if default is None:
            Context().use()
    assert default
    return default
