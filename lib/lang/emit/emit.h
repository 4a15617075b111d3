// Writes a unit back as OpenCL C, with every macro expanded, and with #line directives that name
// the author's files and lines.
#pragma once

#include "lang/analyse/unit.h"

// Writes the whole file as one program, to follow cl/prelude.cl. Compiling it finds every error
// that the driver can find: each stencil is a function whose reads are stubs of the right type.
//
// The plain kernel that is vxs_unit_function() N is `vxs_kernel_N`. One that `takes_geometry` ends
// in hidden parameters: `int4 vxs_geometry` (vxs_size, and vxs_step's bits in w), then for each
// image, parameter number P, `int4 vxs_tiles_P`. `vxs_texel(u, pos)` becomes the prelude's
// `vxs_tile_texel(vxs_tiles_P, pos)`; `vxs_pos` is the three global ids.
void vxs_emit_unit(const vxs_unit *unit, vxs_text *out);

// Writes the file's helpers and one plain kernel with checks of its tables, to follow cl/prelude.cl
// and cl/tables.cl. The kernel's first hidden parameter is `global int *vxs_report`.
void vxs_emit_checked_kernel(const vxs_unit *unit, const vxs_function *kernel, vxs_text *out);

// The file's helpers and declarations without its kernels, and one stencil as
//
//     VXS_INLINE void vxs_body(VXS_READER_PARAMS, <tables, and scalars that are not written>)
//
// A compound has such a function for each member M, as `vxs_body_M`.
// The text before it defines the following, where P is a parameter's or a plane's `number`:
//
//     vxs_cell->x, ->y, ->z, ->nx, ->ny, ->nz, ->step   for vxs_pos, vxs_size and vxs_step
//     vxs_cell->run, ->length_P           for vxs_run, and vxs_length() of a table as an int
//     vxs_cell->view_P.nx, .ny, .nz       for vxs_size_of(); of an array volume, its first plane's
//     vxs_draw_uniform(vxs_cell, k), vxs_draw_normal(vxs_cell, k)   for vxs_random and vxs_normal;
//                                         the body first sets vxs_cell->name_hash
//     vxs_cell->scalar_P                  a written scalar: copied to its name, and back at the end
//     vxs_cell->value_P                   copied to the bare name, and back at the end if written;
//                                         an array volume's name is a private array of these
//     vxs_tap_P(vxs_cell, n)              taps[n]
//     vxs_near_P(VXS_READER, dx, dy, dz)  a neighbour from memory
//     vxs_at_P(VXS_READER, int3)
//     vxs_sample_P(VXS_READER, float3)    double3 for a volume of doubles, also in the next
//     vxs_sample_from_P(VXS_READER, int3, float3)
//     vxs_box_P(VXS_READER, first, dx, dy, dz, cx, cy, cz, rx, ry, rz)
//         a computed offset within a promise: taps[first] onwards are the box of radius r around
//         c, x fastest. An axis with a constant offset has that as c, and radius 0.
//
// VXS_IF_CHECKED also needs cl/tables.cl, and `vxs_report` among the VXS_READER_PARAMS.
// VXS_IF_SPLIT needs cl/channels.cl.
void vxs_emit_stencil(const vxs_unit *unit, const vxs_function *stencil, vxs_rewriting rewriting,
                      vxs_text *out);

// Rewrites a driver's build log of `program` so that it names only the author's files and lines,
// even if the compiler ignores #line. Generated code is under `#line N "<voxslab>"`.
void vxs_translate_log(const char *program, const char *log, vxs_text *out);
