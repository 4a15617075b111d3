// Reads the text form of an operation, such as "gaussian:1,1,2mm", into options in voxels.
#pragma once

#include "ops/core/operation.h"
#include "support/number.h"

// After a failure the functions below do nothing, so a row's `parse` needs no checks between them.
typedef struct vxs_parser {
    const char *at;    // The next character, or NULL after a syntax error.
    vxs_status status; // The first error in a text that is well formed, but does not suit `op->in`.
    vxs_op *op;
} vxs_parser;

// Parses `op->options.text`. With `only_form` it needs no input, and reports only syntax errors.
vxs_status vxs_parser_run(vxs_op *op, bool only_form);

#define vxs_parser_refuse(p, ...)                                                                  \
    ((p)->status = (p)->status == VXS_OK ? vxs_fail(VXS_ERR_INVALID, __VA_ARGS__) : (p)->status)

// Records a syntax error unless `holds`.
void vxs_parser_require(vxs_parser *p, bool holds);

// Moves past `word` if that comes next, in any letter case.
bool vxs_parser_accept(vxs_parser *p, const char *word);

// Takes the rest of the text, which must not be empty.
const char *vxs_parser_rest(vxs_parser *p);

// Takes a whole number. Returns `absent` if no digit comes next.
uint32_t vxs_parser_index(vxs_parser *p, uint32_t absent);

// Up to `most` numbers within 2^30, separated by commas or by x. Returns their count.
size_t vxs_parser_numbers(vxs_parser *p, double *numbers, size_t most);

// A number for each axis of the input, or with `takes_one` one for all.
void vxs_parser_axes(vxs_parser *p, double numbers[3], bool takes_one);

// The same for lengths, which may have units. Returns a bit for each axis whose length had one.
unsigned vxs_parser_lengths(vxs_parser *p, double voxels[3]);

// Takes a volume in voxels or in a unit such as mm3 or ml, or for a single slice an area such as
// mm2. Returns it in voxels, rounded up.
uint64_t vxs_parser_volume(vxs_parser *p);

// Some of x, y and z, in that order, into `axes`.
void vxs_parser_axis_set(vxs_parser *p, vxs_op_desc *options);
#define VXS_AXES_RULE "AXES are some of x, y and z in that order, such as xy"

// START:STOP for up to three axes, as the first and the last voxel.
void vxs_parser_ranges(vxs_parser *p, double first[3], double last[3], bool must_be_inside);

// A row's `parse` for one value, or one for each channel.
void vxs_parser_values(vxs_parser *p, vxs_op_desc *options);

// Returns a hint about decimal commas to end a message with, if `text` has a comma between digits.
// Otherwise returns "".
const char *vxs_comma_hint(const char *text);

#define VXS_LENGTHS_RULE                                                                           \
    " is one length or x,y,z, not negative, in voxels or in a unit such as mm or um"
#define VXS_RANGES_RULE                                                                            \
    "each range is START:STOP in voxels from 0, without STOP, and either may be left out"
#define VXS_VALUES_RULE "one number or one for each channel"
