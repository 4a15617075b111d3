"""Where a volume lies in space, and the metadata that it keeps from its file."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import xyz
from ._call import Call
from ._errors import InvalidError
from ._library import constant, constants, decode, named_constant

TRANSFORMS = ("affine", "rigid")
REVERSED_AXES = [2, 1, 0, 3]


class Geometry:
    """A volume's voxel size and place in space. It is immutable; `replace` makes a changed copy.

    `spacing` is the voxel size along z, y and x, in `unit`, such as "mm" or "um". It always has
    three numbers, and 0 means unknown. You may give one number for all axes, or two for y and x. By
    default the spacing is taken from the transform.

    `affine` and `rigid` are NIfTI's sform and qform, as 4x4 matrices or None. If both are set,
    `affine` takes precedence. They map a voxel's index (z, y, x, 1) to the (right, anterior,
    superior, 1) coordinates of its centre, so they match the axes of `numpy.asarray(volume)`.
    `affine_space` and `rigid_space` are "scanner", "aligned", "talairach", "mni" or "template".

    `time_step`, `time_origin` and `time_unit` give the timing of a time series.
    """

    spacing: tuple[float, ...]
    unit: str | None
    affine: NDArray[np.float64] | None
    affine_space: str | None
    rigid: NDArray[np.float64] | None
    rigid_space: str | None
    time_step: float
    time_origin: float
    time_unit: str | None

    def __init__(
        self,
        spacing: float | Sequence[float] | None = None,
        unit: str | None = None,
        affine: ArrayLike | None = None,
        *,
        affine_space: str | None = None,
        rigid: ArrayLike | None = None,
        rigid_space: str | None = None,
        time_step: float = 0.0,
        time_origin: float = 0.0,
        time_unit: str | None = None,
    ) -> None:
        affine, rigid = as_transform(affine, "affine"), as_transform(rigid, "rigid")
        transform = affine if rigid is None else rigid
        if spacing is None:
            spacing = 0 if transform is None else lengths_of(transform).tolist()
        vars(self).update(
            spacing=as_spacing(spacing),
            unit=unit or None,
            affine=affine,
            affine_space=None if affine is None else as_space(affine_space),
            rigid=rigid,
            rigid_space=None if rigid is None else as_space(rigid_space),
            time_step=float(time_step),
            time_origin=float(time_origin),
            time_unit=time_unit or None,
        )

    def replace(self, **changes: Any) -> Geometry:
        """Returns a copy in which the given fields are changed.

        A new spacing alone scales the transforms, and keeps the first voxel in place. A new
        transform discards the other transform and the spacing, unless you give those too.
        """
        kept = dict(vars(self))
        if any(changes.get(name) is not None for name in TRANSFORMS):
            kept |= {"spacing": None, "affine": None, "rigid": None}
        elif changes.get("spacing") is not None:
            spacing = as_spacing(changes["spacing"])
            changes["spacing"] = [new or old for new, old in zip(spacing, self.spacing)]
            for name in TRANSFORMS:
                if kept[name] is not None:
                    pairs = zip(spacing, lengths_of(kept[name]))
                    kept[name] = kept[name] * [*(a / b if a and b else 1 for a, b in pairs), 1]
        return Geometry(**kept | changes)

    def _known(self) -> dict[str, Any]:
        """The fields that differ from their defaults, in a form that can be hashed."""
        values = {
            name: tuple(map(tuple, value.tolist())) if isinstance(value, np.ndarray) else value
            for name, value in vars(self).items()
        }
        return {name: value for name, value in values.items() if value and value != (0, 0, 0)}

    def __bool__(self) -> bool:
        return bool(self._known())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Geometry):
            return NotImplemented
        return self._known() == other._known()

    def __hash__(self) -> int:
        return hash(tuple(self._known().items()))

    def __repr__(self) -> str:
        return f"Geometry({', '.join(f'{k}={v!r}' for k, v in self._known().items())})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Geometry(**state)))  # Pickle would make the matrices writable.

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError(f"a Geometry cannot be changed; use replace({name}=...)")

    __delattr__ = __setattr__


def as_spacing(spacing: float | Sequence[float]) -> tuple[float, ...]:
    given = np.asarray(spacing, np.float64)
    values = given.ravel().tolist() * (1 if given.ndim else 3)
    if given.ndim > 1 or len(values) > 3 or not all(0 <= value < math.inf for value in values):
        raise InvalidError(
            f"spacing must be up to three finite lengths of 0 or more, not {spacing!r}"
        )
    return (0.0, 0.0, 0.0, *values)[-3:]


def as_transform(given: ArrayLike | None, name: str) -> NDArray[np.float64] | None:
    if given is None:
        return None
    rows, matrix = np.asarray(given, np.float64), np.eye(4)
    if rows.shape not in ((3, 4), (4, 4)) or not np.isfinite(rows).all():
        raise InvalidError(f"{name} must be a 4x4 matrix of finite numbers")
    if not np.allclose(rows[3:], matrix[3]):
        raise InvalidError(f"the last row of {name} must be 0, 0, 0, 1")
    matrix[:3] = rows[:3]
    matrix.flags.writeable = False
    return matrix


def lengths_of(transform: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.linalg.norm(transform[:3, :3], axis=0))


def as_space(name: str | None) -> str:
    if named_constant("SPACE", name, "a space") == constant("SPACE_NONE"):
        raise InvalidError("the space of a transform cannot be 'none'")
    return name or "scanner"


def as_geometry(value: Geometry | None) -> Geometry:
    if not isinstance(value, Geometry | None):
        raise TypeError(f"geometry must be a voxslab.Geometry, not {type(value).__name__}")
    return UNKNOWN if value is None else value


def describe_geometry(call: Call, geometry: Geometry) -> Any:
    """Converts a Geometry to a vxs_geometry."""
    fields: dict[str, Any] = {**vars(geometry), "spacing": xyz(geometry.spacing, 0.0)}
    for name in TRANSFORMS:
        if fields[name] is not None:
            fields[name] = fields[name][:3, REVERSED_AXES].tolist()
            fields[f"{name}_space"] = constants("SPACE")[fields[f"{name}_space"]]
    return call.describe("geometry", **fields)


def geometry_of(desc: Any) -> Geometry:
    """Converts a vxs_geometry to a Geometry."""
    fields: dict[str, Any] = {}
    for name in TRANSFORMS:
        if number := getattr(desc, f"{name}_space"):
            spaces = {value: space for space, value in constants("SPACE").items()}
            fields[name] = np.array(getattr(desc, name))[:, REVERSED_AXES]
            fields[f"{name}_space"] = spaces.get(number, "aligned")
    return Geometry(
        desc.spacing[::-1],
        decode(desc.unit),
        time_step=desc.time_step,
        time_origin=desc.time_origin,
        time_unit=decode(desc.time_unit),
        **fields,
    )


UNKNOWN = Geometry()


class Provenance(NamedTuple):
    """What a writer needs to know of a volume, besides its values."""

    geometry: Geometry = UNKNOWN
    metadata: bytes | None = None  # The reader's opaque string, from the volume's file.
    changes: int = 0  # The VXS_CHANGED_* bits for what has changed since it was read.
