"""Applies the built-in operations to arrays and volumes."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._call import Call
from ._context import Context, current_context
from ._errors import InvalidError
from ._geometry import Geometry, Provenance, as_geometry, describe_geometry, geometry_of
from ._library import constant
from ._voxels import Voxels, for_reading, for_writing, may_wrap, retried_on_copies

# Not a VXS_CHANGED_* bit. The library leaves it in place if an operation writes only a part of its
# result, and the result then keeps its provenance.
UNPLANNED = 1 << 63


class Resident:
    """The base class of Volume: voxels on a device, with their provenance.

    The modules that implement Volume's methods use this class, which avoids a cycle of imports.
    """

    _provenance: Provenance | None = None

    def __init__(self, voxels: Voxels) -> None:
        self._voxels = voxels

    @property
    def geometry(self) -> Geometry:
        """Where it lies in space. Results follow their source. It may be set, also to None."""
        return (self._provenance or Provenance()).geometry

    @geometry.setter
    def geometry(self, value: Geometry | None) -> None:
        self._provenance = (self._provenance or Provenance())._replace(geometry=as_geometry(value))

    def _readable(self) -> Voxels:
        return self._voxels if may_wrap.get() else self._unshared()

    def _writable(self) -> Voxels:
        if known := self._provenance:
            self._provenance = known._replace(changes=known.changes | constant("CHANGED_QUANTITY"))
        return self._unshared()

    def _unshared(self) -> Voxels:
        """The voxels, after copying them if they still use the memory of the user's array."""
        shared = self._voxels
        if shared.shared is not None:
            own = Voxels(shared.context, shared.shape, shared.dtype, shared.axes, **shared.fields)
            own.create().write(shared.shared)
            self._voxels = own
        return self._voxels


Operand = NDArray[Any] | Resident


def context_of(operands: Iterable[object]) -> Context:
    """The context of the volumes among the operands, or the current one if there are none."""
    contexts = {o._voxels.context for o in operands if isinstance(o, Resident)}
    if len(contexts) > 1:
        raise InvalidError("the volumes belong to different contexts; move one with asvolume()")
    return contexts.pop() if contexts else current_context()


def voxels_to_read(
    call: Call, context: Context, operand: Operand, axes: int | None = None
) -> Voxels:
    """The operand as Voxels, which last until the call's block ends. `axes` applies to an array."""
    if isinstance(operand, Resident):
        call.kept.append(voxels := operand._readable())
        return voxels
    voxels = for_reading(context, operand, axes)
    call.ending.callback(voxels.close)
    return voxels


def provenance_of(source: Operand, inputs: Sequence[Operand]) -> Provenance | None:
    """The result's provenance: the source's, or else that of a further input of the same shape.

    The second case covers `array * volume`.
    """
    shape = source._voxels.shape if isinstance(source, Resident) else source.shape
    volumes = [o for o in (source, *inputs) if isinstance(o, Resident) and o._voxels.shape == shape]
    known = [volume._provenance for volume in volumes if volume._provenance]
    return next((p for p in known if p.geometry), known[0] if known else None)


@retried_on_copies
def apply(
    name: str, source: Operand, out: Operand | None, inputs: Sequence[Operand] = (), **options: Any
) -> None:
    """vxs_op_apply(). The options are fields of vxs_op_desc, so their axes are x, y and z.

    Arrays and volumes may be mixed, and `out` may be or overlap any other operand. It is None for a
    reduction.
    """
    context = context_of([source, out, *inputs])
    with context._call() as call:
        known = provenance_of(source, inputs) if isinstance(out, Resident) else None
        if known:
            planned, changes = call.describe("geometry"), np.array([UNPLANNED], np.uint64)
            options |= {"result_geometry": planned, "changes": changes}
            options.setdefault("geometry", describe_geometry(call, known.geometry))
        result = out._writable() if isinstance(out, Resident) else None
        given, *others = [voxels_to_read(call, context, o) for o in (source, *inputs)]
        if isinstance(out, np.ndarray):
            result = for_writing(context, out)
            call.ending.callback(result.close)
        desc = call.describe(
            "op_desc",
            name=name,
            inputs=others or None,
            input_count=len(others),
            progress=call.progress(name),
            **options,
        )
        call("op_apply", given, result and ctypes.byref(ctypes.c_void_p(result.handle)), desc)
        if result and isinstance(out, np.ndarray):
            result.read(out)
        if known and isinstance(out, Resident) and (changed := int(changes[0])) != UNPLANNED:
            out._provenance = Provenance(
                geometry_of(planned), known.metadata, known.changes | changed
            )
