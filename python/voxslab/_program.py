"""Runs your own stencils, as a job of the library."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import dtype_of, grid_of
from ._call import Call
from ._context import Context
from ._errors import DivergedError, Error, NotFoundError
from ._library import Path, constant, decode, encode
from ._operations import context_of
from ._program_arguments import Arguments, by_name, reset_boundary, size_of
from ._volume import Volume
from ._voxels import Voxels, retried_on_copies

MOST_LOADED = 64  # Programs in one context. The least recently used is unloaded.

# Phrases in the job's messages that name its C options, and what Python says instead.
WORDS = {
    ", or load a volume with `input`": ", or an array",
    "everywhere; load it with `input`": "everywhere; give it in the arguments",
    "leave out `input`, or": "give init=False, or",
    "leave out `is_filled`": "init=True",
    "`skip_init`": "init=False",
    "with `set_scalar`": "in the arguments",
    "`set_scalar`": "the argument",
    "`input`": "the argument",
    "`volume`": "argument",
    "`size`": "shape",
    "`own_size`": "shape",
    "; `channels` claims the file's last axis": "; read it first, and give the array",
    "; `pick_channel` picks one": "; read it first, and give one channel",
    "takes a volume that is created with `is_array`": (
        "is declared as an array, and its Volume holds vectors; give a NumPy array"
    ),
    "takes a volume that is created without `is_array`": (
        "is not declared as an array, but its Volume holds one; give a NumPy array"
    ),
}

Rules = str | Sequence[str]


@dataclass(frozen=True)
class Result:
    """How a run ended."""

    steps: int  # The steps done, including those before a checkpoint.
    converged: bool  # Whether the run has a stop condition, and that holds.
    scalars: dict[str, Any]  # The scalars that the program computes. A vector is a tuple.
    volumes: dict[str, Volume]  # The volumes that were not given, or were given as paths.


@dataclass(frozen=True)
class Sample:
    """What a `watch` function receives: statistics of one channel of a volume, after `step` steps.

    For a scalar, `channel` is the component and `value` its value. For a volume, `value` is None.
    `nans` counts the NaNs, which the statistics ignore.
    """

    name: str
    step: int
    channel: int
    value: float | None
    min: float
    max: float
    mean: float
    sum: float
    nans: int


def sample_of(info: Any) -> Sample:
    of = info.summary.contents
    value = info.value if info.is_scalar else None
    summary = (of.minimum, of.maximum, of.mean, of.sum, of.nan_count)
    return Sample(decode(info.name), info.step, info.channel, value, *summary)


class Program:
    """A program of stencils in voxslab's language. It is compiled when a context first runs it.

    `source` is the program's text. `path` is its file name in messages, and `#include` searches
    that file's folder.
    """

    def __init__(self, source: str, path: Path = "<program>") -> None:
        import hashlib

        if not isinstance(source, str):
            raise TypeError("source must be the program's text; use Program.load() for a path")
        self._source, self._path = source, os.fspath(path)
        # A context identifies a program by its file name, so each Program gets a unique name.
        folder = os.path.abspath(os.path.dirname(self._path))
        digest = hashlib.sha256(encode(folder) + b"\0" + encode(source)).hexdigest()
        self._stem = f"program_{digest[:24]}"
        self._alias = os.path.join(folder, f"{self._stem}.cl")
        self._identity = object()  # A new Program reads the included files again.

    @classmethod
    def load(cls, path: Path) -> Program:
        """Reads a program from a .cl file."""
        with open(path, "rb") as file:
            return cls(decode(file.read()), path)

    @property
    def source(self) -> str:
        """The program's text."""
        return self._source

    def __repr__(self) -> str:
        return f"<voxslab.Program {self._path!r}>"

    @retried_on_copies
    def run(
        self,
        arguments: Mapping[str, Any] | None = None,
        steps: int | None = None,
        *,
        until: str | Literal[False] | None = None,
        boundary: Rules | Mapping[Any, Rules] | None = None,
        shape: Sequence[int] | Mapping[Any, Sequence[int] | str] | None = None,
        store: DTypeLike | Mapping[Any, DTypeLike] | None = None,
        sequence: str | None = None,
        init: bool | None = None,
        seed: int | None = None,
        checked: bool = False,
        check_finite: bool = False,
        outputs: Mapping[str, Path] | None = None,
        every: int | None = None,
        sources: Mapping[str, tuple[Path, Path]] | None = None,
        probes: Mapping[str, tuple[Path, Path]] | None = None,
        watch: Mapping[str, Callable[[Sample], object]] | None = None,
        watch_every: int | None = None,
        checkpoint: Path | None = None,
        checkpoint_every: int | None = None,
        checkpoint_seconds: float | None = None,
        resume: bool = False,
        allow_changes: bool = False,
    ) -> Result:
        """Runs `steps` time steps, and updates the arrays and Volumes in `arguments` in place.

        `arguments` maps parameter names to numbers, sequences, arrays, Volumes or paths. Volumes
        that are not given start as zeros, and are returned in the Result.

        These five override the program's `#pragma voxslab` lines:
        - `until` is a stop condition such as "rr < 1e-16", and `steps` is then the limit.
        - `boundary` is a rule such as "wrap", or one rule for each axis.
        - `shape` is the shape of the volumes.
        - `store` is the type in which the device stores them.
        - `sequence` lists what one step runs, such as "advect,jacobi*40".
        `boundary`, `shape` and `store` may be dicts by volume name. The key None covers the rest.

        The stencil `init` runs first, but is refused if it would overwrite an argument.
        `init=False` skips it, and `init=True` lets it overwrite. `seed` seeds `vxs_random` and
        `vxs_normal`. `checked` reports reads outside a table or beyond a declared reach().

        - `outputs` maps volume names to files, which are written at the end and each `every` steps.
        - `sources` maps a volume name to the files of its points and of their signal.
        - `probes` maps a volume name to the file of its points and a file for the recorded values.
        - `watch` maps names to functions, which get a Sample each `watch_every` steps.
        - `checkpoint` is a folder in which the run is saved, each `checkpoint_every` steps or
          `checkpoint_seconds` seconds. `resume` continues from it, and `allow_changes` does so even
          if the code, scalars, boundaries or arguments that are only read have changed.

        With `check_finite`, a result that holds NaNs or infinities causes a VoxslabWarning.

        After a DivergedError or a KeyboardInterrupt, the arguments hold the state after a whole
        step, and the exception's `result` attribute is the Result.
        """
        if not isinstance(arguments, Mapping | None):
            raise TypeError("arguments must be a dict keyed by parameter name, such as {'u': u}")
        if watch and not (isinstance(watch, Mapping) and all(map(callable, watch.values()))):
            raise TypeError("watch must be a dict of functions by name, such as {'u': print}")
        arguments, watchers = arguments or {}, watch or {}
        whole_shape = by_name(shape).get(None)
        context, result = context_of(arguments.values()), None

        def show(info: Any) -> None:
            sample = sample_of(info.contents)
            watchers[sample.name](sample)

        try:
            with context._call() as call:
                call.reword = self._reword
                self._load(call, context)
                desc = call.describe(
                    "job_desc",
                    program=self._alias,
                    source=self._source,
                    is_loaded=True,
                    size=None if whole_shape is None else size_of(whole_shape),
                    sequence=sequence,
                    kernel=call.describe("kernel_desc", seed=seed, checked=checked),
                    has_seed=seed is not None,
                    steps=steps,
                    has_steps=steps is not None,
                    default_steps=1,
                    until="none" if until is False else until,
                    skip_init=init is not None and not init,
                    check_finite=check_finite,
                    every=every,
                    watch=show if watchers else None,
                    watch_every=watch_every,
                    progress=call.progress(os.path.basename(self._path)),
                    checkpoint=checkpoint,
                    checkpoint_every=checkpoint_every,
                    checkpoint_seconds=checkpoint_seconds,
                    resume=resume,
                    allow_changes=allow_changes,
                )
                given = Arguments(call, context, call.handle("job_create", context, desc))
                try:
                    for name, value in arguments.items():
                        given.give(name, value, may_be_wiped=bool(init))
                    given.give_options(boundary, shape, store)
                    given.give_points(sources or {}, "sources", "signal")
                    given.give_points(probes or {}, "probes", "trace")
                    for name, path in (outputs or {}).items():
                        call("job_add_output", given.job, name, path, None)
                    for name in watchers:
                        call("job_watch", given.job, name)
                    axes = given.axes() if whole_shape is None else np.size(whole_shape)
                    try:
                        call("job_run", given.job)
                    except BaseException as error:
                        if has_run(given, error):
                            with suppress(Error):  # Such as that the device is lost.
                                result = collect(given, axes)
                        raise
                    result = collect(given, axes)
                finally:
                    # The job must go before the volumes that it was given.
                    call.value("job_destroy", given.job)
        except (DivergedError, KeyboardInterrupt) as error:
            error.result = result  # type: ignore[union-attr]
            raise
        return result

    def _load(self, call: Call, context: Context) -> None:
        loaded = context._programs
        if loaded.get(self._alias) is not self._identity:
            call("context_load_source", context, self._alias, self._source)
        loaded.pop(self._alias, None)
        loaded[self._alias] = self._identity
        if len(loaded) > MOST_LOADED:
            oldest = next(iter(loaded))
            call("context_unload", context, oldest)
            del loaded[oldest]

    def _reword(self, message: str) -> str:
        """Puts our names and our order of axes into a message of the job."""
        if "choose from" in message:  # The list has the stencils of all programs.
            start, _, choices = message.rpartition("choose from ")
            ours = [c for c in choices.split(", ") if not re.match(f"(?!{self._stem})program_", c)]
            message = f"{start}choose from {', '.join(ours)}"
        for theirs in (self._alias, f"{self._stem}.cl"):
            message = message.replace(theirs, self._path)
        message = message.replace(f"{self._stem}:", "")
        if "does not compile" in message:  # The rest is the user's text.
            return message
        for theirs, ours_instead in WORDS.items():
            message = message.replace(theirs, ours_instead)
        message = re.sub(r"(?<= is )(\d+)x(\d+)x(\d+)\b", r"(\3, \2, \1)", message)
        message = re.sub(r"`watch` (\w+) shows since", r"watch={'\1': print} shows since", message)
        return re.sub(r"`(\w+)`", r"\1", message)


def has_run(given: Arguments, error: BaseException) -> bool:
    """Whether a job that ended with this error has changed its volumes."""
    info = given.call.info("job_describe", given.job)
    is_stop = isinstance(error, DivergedError) or not isinstance(error, Error)
    return bool(info.volumes and (is_stop or info.step > info.first_step))


def collect(given: Arguments, axes: int) -> Result:
    call = given.call
    with call.uninterrupted():  # An interruption would leave arrays at different steps.
        given.update_arrays()
        scalars, volumes = {}, {}
        for name, param in given.params.items():
            if given.is_volume(name):
                if name not in given.volumes:
                    volumes[name] = take_volume(given, name, axes)
            elif param.is_written:
                values = np.empty(param.components, dtype_of(param.element_type))
                with suppress(NotFoundError):  # No step has computed it.
                    call("job_get_scalar", given.job, name, param.element_type, values, len(values))
                    scalars[name] = values.item() if len(values) == 1 else tuple(values.tolist())
        info = call.info("job_describe", given.job)
        return Result(info.step, bool(info.has_converged), scalars, volumes)


def take_volume(given: Arguments, name: str, axes: int) -> Volume:
    """Takes a volume that the job made. It has the run's `axes`, or more if its size needs them."""
    call = given.call
    handle = call.value("job_take_volume", given.job, name)
    if not handle:  # An output stencil has failed.
        raise call.failure(constant("ERR_DEVICE"))
    info = call.info("volume_describe", handle)
    shape = grid_of(info, axes)
    axes = len(shape)
    if info.is_array or info.channels > 1:
        shape += (info.channels,)
    voxels = Voxels(given.context, shape, dtype_of(info.type), axes, is_array=info.is_array)
    reset_boundary(call, voxels.own(handle))
    volume = Volume(voxels)
    for other in given.residents:
        # As in the tool, a result gets the geometry of an input of the same size.
        if other._provenance and other._voxels.shape[: other._voxels.axes] == shape[:axes]:
            changes = other._provenance.changes | constant("CHANGED_QUANTITY")
            volume._provenance = other._provenance._replace(changes=changes)
            break
    return volume
