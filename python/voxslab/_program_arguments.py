"""Gives the arguments and options of Program.run() to a job."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_stored, stored_dtype, type_number, xyz
from ._call import Call
from ._context import Context
from ._errors import InvalidError
from ._library import Path, constant, decode, is_path
from ._operations import Resident
from ._voxels import Voxels, for_reading


def by_name(option: Any) -> Mapping[str | None, Any]:
    """The option as a dict by volume name, in which the key None stands for all other volumes."""
    return option if isinstance(option, Mapping) else {} if option is None else {None: option}


def size_of(shape: Any) -> tuple[int, ...]:
    lengths = np.atleast_1d(shape)
    if lengths.dtype.kind not in "iu" or lengths.ndim > 1 or lengths.size > 3 or lengths.min() < 1:
        raise InvalidError(
            f"shape must be 1 to 3 positive lengths, without channels, not {shape!r}"
        )
    return xyz(lengths.tolist(), 1)


def boundary_text(rules: str | Sequence[str], axes: int) -> str:
    each: list[Any] = [rules] if isinstance(rules, str) or not np.iterable(rules) else list(rules)
    if not all(isinstance(rule, str) and "," not in rule for rule in each):
        raise InvalidError(
            f"boundary must be a rule such as 'wrap' or 'constant:1', or a sequence with one for "
            f"each axis in the order z, y, x, not {rules!r}"
        )
    if isinstance(rules, str):
        return rules
    if not 1 <= len(each) <= 3 or len(each) < axes:
        raise InvalidError(f"boundary has {len(each)} rules, for {axes or 'up to 3'} axes")
    return ",".join(xyz(each, "reflect"))


class Arguments:
    """The parameters of a job, and what they have been given, until the call's block ends."""

    def __init__(self, call: Call, context: Context, job: int) -> None:
        self.call, self.context, self.job = call, context, job
        self.params = {decode(param.name): param for param in call.infos("job_param", job)}
        self.volumes: dict[str, Voxels] = {}
        self.residents: list[Resident] = []
        self.arrays: dict[str, NDArray[Any]] = {}

    def is_volume(self, name: str) -> bool:
        return bool(self.params[name].kind == constant("PARAM_VOLUME"))

    def axes(self, name: str | None = None) -> int:
        """The number of axes of that volume if it was given, or else the most that any given one
        has.
        """
        given = [self.volumes[name]] if name in self.volumes else self.volumes.values()
        return max((voxels.axes for voxels in given), default=0)

    def set_volume(self, name: str | None, **fields: Any) -> None:
        self.call("job_set_volume", self.job, name, self.call.describe("job_volume_desc", **fields))

    def give(self, name: str, value: Any, may_be_wiped: bool) -> None:
        if name not in self.params:
            raise InvalidError(f"the program has no {name!r}; it takes {', '.join(self.params)}")
        if not self.is_volume(name):
            self.give_values(name, value)
        elif is_path(value):
            self.set_volume(name, input=value)
        else:
            self.volumes[name] = voxels = self.voxels_of(name, value)
            self.set_volume(name, volume=voxels, is_filled=not may_be_wiped)

    def give_values(self, name: str, value: Any) -> None:
        param = self.params[name]
        is_table = param.kind == constant("PARAM_TABLE")
        if is_path(value) and is_table:
            self.call("job_load_table", self.job, name, value)
            return
        values = np.asarray(value)
        if values.dtype.kind not in "biuf":
            raise TypeError(f"'{name}' takes real numbers, and not {value!r}")
        if not is_table and values.size != param.components:
            raise InvalidError(f"'{name}' takes {param.components} value(s), and not {values.size}")
        values = as_stored(values).ravel()
        self.call("job_set_scalar", self.job, name, type_number(values.dtype), values, values.size)

    def voxels_of(self, name: str, value: Any) -> Voxels:
        param = self.params[name]
        if isinstance(value, Resident):
            voxels = value._writable() if param.is_written else value._readable()
            if param.components not in (0, voxels.channels):
                raise InvalidError(
                    f"'{name}' takes {param.components} channel(s), and its Volume of shape "
                    f"{voxels.shape} has {voxels.channels}"
                )
            self.residents.append(value)
            self.call.ending.callback(reset_boundary, self.call, voxels)
            return voxels

        array = np.asarray(value)
        if param.is_written and not (isinstance(value, np.ndarray) and array.flags.writeable):
            raise InvalidError(f"the program writes '{name}', which needs a writable array")
        has_channels = param.is_array or param.components > 1
        if has_channels and array.shape[-1:] != (param.components,):
            raise InvalidError(
                f"'{name}' takes a last axis of {param.components} channels, and has the shape "
                f"{array.shape}"
            )
        axes = array.ndim - bool(has_channels or (array.ndim == 4 and not param.components))
        if not 1 <= axes <= 3 or not array.size:
            raise InvalidError(
                f"'{name}' is a volume with 1 to 3 axes of voxels, and has the shape {array.shape}"
            )
        self.refuse_overlap(name, array)
        self.arrays[name] = array
        fields = {"label": name, "is_array": param.is_array}
        if param.is_texture:
            fields["storage"] = constant("STORAGE_IMAGE")
        if param.is_written:
            stored = as_stored(array)
            voxels = Voxels(self.context, array.shape, array.dtype, axes, **fields)
            if not voxels.wrap(stored, is_read_only=False):
                voxels.create().write(stored)
        else:
            voxels = for_reading(self.context, array, axes, **fields)
        self.call.ending.callback(voxels.close)
        return voxels

    def refuse_overlap(self, name: str, array: NDArray[Any]) -> None:
        for other, given in self.arrays.items():
            is_written = self.params[name].is_written or self.params[other].is_written
            if is_written and np.shares_memory(array, given):
                raise InvalidError(
                    f"'{other}' and '{name}' share memory, which the program writes; copy one"
                )

    def give_options(self, boundary: Any, shape: Any, store: Any) -> None:
        for name, rules in by_name(boundary).items():
            self.set_volume(name, boundary=boundary_text(rules, self.axes(name)))
        for name, dtype in by_name(store).items():
            self.set_volume(name, store=stored_dtype(dtype).name)
        for name, own in by_name(shape).items():
            if name is not None:
                text = own if isinstance(own, str) else "x".join(map(str, size_of(own)))
                self.set_volume(name, own_size=text)

    def give_points(self, pairs: Mapping[str, Iterable[Path]], option: str, field: str) -> None:
        for name, pair in pairs.items():
            paths = list(pair) if isinstance(pair, (tuple, list)) else []
            if len(paths) != 2 or not all(map(is_path, paths)):
                raise TypeError(
                    f"{option} takes two paths for '{name}': the points and the {field}"
                )
            desc = self.call.describe("job_points_desc", points=paths[0], **{field: paths[1]})
            self.call("job_add_points", self.job, name, desc)

    def update_arrays(self) -> None:
        for name, array in self.arrays.items():
            if self.params[name].is_written:
                self.volumes[name].read(array)


def reset_boundary(call: Call, voxels: Voxels) -> None:
    """Resets the boundary rules that a job has left on a volume, so that the next job starts
    afresh.
    """
    call.value("volume_set_boundary", voxels, *[constant("BOUNDARY_REFLECT")] * 3, 0)
