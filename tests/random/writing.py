"""Writes a random program and its inputs into the current folder, and gives its command."""

import random
from pathlib import Path

import numpy as np
from model import Volume
from terms import is_array, vector


def declaration(p, access):
    if is_array(p):
        return f"{access} {p.element} {p.name}[{p.channels}]"
    prefix = "" if access == "in" and not isinstance(p, Volume) else access + " "
    return f"{prefix}{vector(p.element, p.channels)} {p.name}"


def function_text(program, function):
    parameters = [declaration(p, access) for p, access in function.access.items()]
    parameters += [program.arguments[name].declaration for name in sorted(program.uses[function])]
    text = f"reach({function.promise}) " if function.promise else ""
    text += f"repeat({function.repeat}) " if function.repeat > 1 else ""
    text += f"{function.kind} {function.name}({', '.join(parameters)})\n{{\n"
    for each in function.assignments:
        text += f"    for (int i = 0; i < {each.loop}; i++)\n" if each.loop else ""
        text += f"    {each.target.name}{'[i]' * is_array(each.target)} = {each.expression.text};\n"
    return text + "}\n"


def sequence_text(members):
    def member_text(member):
        if isinstance(member.what, list):
            return f"({sequence_text(member.what)})"
        names = ",".join(f"{p.name}={other.name}" for p, other in member.renamed.items())
        return member.what.name + (f"({names})" if names else "")

    return ",".join(f"{member_text(member)}*{member.repeat}" for member in members)


def boundary_text(volume):
    def axis_text(pair):
        low, high = (f"{rule}:{value}" if rule == "constant" else rule for rule, value in pair)
        return low if low == high else f"{low}/{high}"

    return ",".join(map(axis_text, volume.faces))


def settings(program):
    """What a flag or a pragma can say: the key, the text, and a wrong text for a flag to override."""
    if program.has_own_sequence:
        yield "kernel", sequence_text(program.sequence), program.functions[0].name
    if program.until:
        yield "until", program.until, "1"
    for volume in program.volumes:
        name = volume.name
        yield "store", f"{name}={volume.stored}", f"{name}=uint8"
        yield "boundary", f"{name}={boundary_text(volume)}", f"{name}=constant:7"
        if name == "coarse":
            yield "size", f"{name}=/2", f"{name}=3"


def listed(values):
    return ",".join(map(repr, np.asarray(values).tolist()))


def save(name, values):
    """Leaves out a last axis of one channel."""
    np.save(name, values if values.shape[-1] > 1 else values[..., 0])
    return f"{name}.npy"


def write(program):
    """Returns the words for `voxslab`. Each result goes to NAME_out.npy."""
    words, lines = [f"run program.cl --steps {program.steps}"], []
    rng = random.Random(program.draw_seed + program.steps)
    for key, text, wrong in settings(program):
        if program.has_pragmas and rng.random() < 0.7:
            lines.append(f"#pragma voxslab {key} {text}\n")
            continue
        words.append(f"--{key} {text}")
        lines += [f"#pragma voxslab {key} {wrong}\n"] * program.has_pragmas
    for n, table in enumerate(program.tables):
        lines.append(f"constant int T{n}[] = {{{listed(table)}}};\n")
    others = [member.what for member in program.init + program.outputs]
    lines += [function_text(program, function) for function in others + program.functions]
    Path("program.cl").write_text("".join(lines))

    words += [f"--seed {program.draw_seed}"] * (program.draw_seed != 0)
    words += [f"--in {v.name}={save(v.name, program.start[v])}" for v in program.loaded]
    words += [f"--out {v.name}={v.name}_out.npy" for v in program.volumes]
    for p, values in program.start.items():
        words += [] if isinstance(p, Volume) else [f"--set {p.name}={listed(values)}"]
    for name, argument in program.arguments.items():
        if argument.is_in_file:
            words.append(f"--in {name}={save(name, argument.values[:, None])}")
        else:
            words.append(f"--set {name}={listed(argument.values)}")
    for n, source in enumerate(program.sources):
        files = f"{save(f'source{n}', source.places)}:{save(f'signal{n}', source.signal)}"
        words.append(f"--source {source.volume.name}={files}")
    for n, probe in enumerate(program.probes):
        files = f"{save(f'probe{n}', probe.places)}:probe{n}_out.npy"
        words.append(f"--probe {probe.volume.name}={files}")
    return " ".join(words)
