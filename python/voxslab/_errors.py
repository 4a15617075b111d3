"""An exception for each status of the library."""

from __future__ import annotations

import re
import sys
import warnings
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._program import Result


class Error(Exception):
    """The base class of voxslab's exceptions."""


class InvalidError(Error, ValueError):
    """An argument is wrong."""


class NotFoundError(Error, LookupError):
    """There is no such driver, device, operation, stencil or parameter."""


class TooLargeError(Error, ValueError):
    """A limit is exceeded. The message gives the limit."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the driver ran out of memory."""


class CompileError(Error):
    """A program or an expression has an error.

    `file` and `line` locate the first error, or are None if the message does not say where it is.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        place = re.search(r"(?m)^(?:error: )?(.+?):(\d+):", message)
        self.file = place[1] if place else None
        self.line = int(place[2]) if place else None


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, but this device or this build cannot do it."""


class FileError(Error, OSError):
    """A file cannot be read or written, or is damaged."""


class DeviceError(Error, RuntimeError):
    """The driver failed."""


class DeviceLostError(DeviceError):
    """The context can no longer be used. A new one may work."""


class CancelledError(Error):
    """The work was stopped before its end."""


class DivergedError(Error, ArithmeticError):
    """A run with a stop condition produced a NaN, or ran out of steps. `result` is its Result."""

    result: Result | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args  # The result's volumes stay on their device.


class ForkError(Error, RuntimeError):
    """The process was forked after its parent had started an OpenCL driver."""


class VoxslabWarning(UserWarning):
    """A warning from voxslab, for example that some values do not fit the result's type."""


# By the number of the status, as in voxslab.h.
ERRORS: dict[int, type[Error]] = {
    1: InvalidError,
    2: NotFoundError,
    3: TooLargeError,
    4: OutOfMemoryError,
    5: CompileError,
    6: UnsupportedError,
    7: FileError,
    8: DeviceError,
    9: DeviceLostError,
    10: CancelledError,
    11: DivergedError,
}


def warn(message: str, category: type[Warning] = VoxslabWarning) -> None:
    """Warns at the line that called the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "voxslab":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
