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
# How long the exit waits for the work of daemon threads to stop. Compiling cannot be cut short.
EXIT_SECONDS = 10


@dataclass(frozen=True)
class Device:
    """An OpenCL device. Pass it to Context, or pass its `index` or part of its `name`."""

    index: int
    name: str
    type: str  # "gpu", "cpu" or "other"
    platform: str
    max_memory: int  # In bytes.
    has_float64: bool  # Whether it can compute in double precision.


def device_of(info: Any) -> Device:
    kind = next(name for name, value in constants("DEVICE").items() if value == info.type)
    name, platform = decode(info.name), decode(info.platform)
    return Device(info.index, name, kind, platform, info.max_memory, bool(info.has_float64))


def devices() -> list[Device]:
    """Lists the devices of all drivers. If there are none, NotFoundError says what to install."""
    start_driver()
    with Call() as call:
        found = call.create("device_list_create")
        return [device_of(info) for info in call.infos("device_list_get", found)]


class ContextLock:
    """Lets one thread at a time use a context, and frees its volumes while no thread does.

    A volume's finalizer may run on any thread, even within a callback of the library. It must
    neither wait for a long run nor enter the library, so it only queues the volume in `garbage`.
    """

    def __init__(self) -> None:
        self.handle = 0
        # Keeps the log callback alive, since destroying the context may call it.
        self.log: object = None
        self.mutex = threading.RLock()
        # Each volume to be freed, with the array whose memory it uses, which must outlive it.
        self.garbage: deque[tuple[int, object]] = deque()
        self.shared_calls: set[object] = set()  # The SharedCalls, which do not hold the lock.

    def __enter__(self) -> None:
        stop_if_abandoned()
        while not self.mutex.acquire(timeout=POLL_SECONDS):
            if this_thread.call:
                this_thread.call.raise_kept_error()  # Such as Ctrl-C's.
        if not self.handle:
            self.mutex.release()
            stop_if_abandoned()
            raise InvalidError("the context has been destroyed, since Python is exiting")

    def __exit__(self, *_: object) -> None:
        self.mutex.release()
        self.collect()

    def try_acquire(self) -> bool:
        is_safe = not this_thread.is_in_library and not is_forked()
        return is_safe and self.mutex.acquire(blocking=False)

    def discard(self, volume: int, array: object) -> None:
        self.garbage.append((volume, array))
        self.collect()

    def collect(self) -> None:
        while self.garbage and self.try_acquire():
            try:
                if self.garbage:
                    volume, _array = self.garbage.popleft()
                    function("volume_destroy")(volume if self.handle else None)
            finally:
                self.mutex.release()

    def close(self, seconds: float = 0) -> None:
        """Destroys the context. If it is still in use after `seconds`, it is left to the system."""
        if is_forked():
            return
        deadline = time.monotonic() + seconds
        while self.shared_calls or not self.mutex.acquire(blocking=False):
            if time.monotonic() >= deadline:
                return
            time.sleep(POLL_SECONDS)
        handle, self.handle = self.handle, 0
        try:
            function("context_destroy")(handle)
        finally:
            self.mutex.release()


all_locks: weakref.WeakSet[ContextLock] = weakref.WeakSet()


# Registered at import, so that the user's later handlers run first and may still use voxslab.
@atexit.register
def close_all() -> None:
    """Stops the work of daemon threads and destroys all contexts, which saves their kernel caches.
    """
    begin_exit()
    for lock in list(all_locks):
        lock.close(EXIT_SECONDS)


def log_to_current_call(_user: int, level: int, message: bytes) -> None:
    if this_thread.call:
        this_thread.call.log(level, message)


class Context:
    """An open device and the Volumes on it. It stays open as long as any of them exists.

    Work on NumPy arrays runs in the context of the innermost `with` block, or else in the default
    context. Work on a Volume runs in that Volume's context.

    `device` is a Device, an index, "gpu", "cpu", or part of a name. The default is $VOXSLAB_DEVICE,
    or else the best GPU, or else a CPU.
    `max_memory` and `max_alloc` limit the total memory and the size of one allocation, in bytes.
    `cache_dir` is the folder for compiled programs, or "off".
    `fast_math` allows faster arithmetic in your own stencils that is not bit-reproducible.
    Any other keyword sets the field of that name in the C API's vxs_context_desc.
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
        self._lock = lock = ContextLock()
        self._programs: dict[str, object] = {}  # The loaded programs; see Program._load().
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
            desc.log = lock.log = type(desc.log)(log_to_current_call)
            lock.handle = call.handle("context_create", desc)
            weakref.finalize(self, lock.close).atexit = False
            all_locks.add(lock)
            self.device = device_of(call.info("context_device", self))

    @property
    def _as_parameter_(self) -> int:
        return self._lock.handle

    def _call(self) -> Call:
        return Call(self._lock)

    def _any_call(self) -> AbstractContextManager[Call]:
        """As `_call`, but reuses the innermost Call if that holds this context's lock, which is
        faster.
        """
        call = this_thread.call
        if call and call.lock is self._lock and not this_thread.is_in_library:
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
    """Returns the context in which work on NumPy arrays runs, and opens it if necessary."""
    if chosen := entered.get():
        return chosen[-1]
    refuse_fork()
    with opening:
        if default is None:
            Context().use()
    assert default
    return default
