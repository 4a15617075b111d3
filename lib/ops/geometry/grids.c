// Operations that take a grid in space: a spacing, or another volume's geometry.
#include <string.h>

#include "ops/core/pass.h"
#include "ops/geometry/spline.h"
#include "support/desc.h"
#include "support/matrix.h"
#include "support/units.h"

#define SPACING_RULE " is one length or x,y,z, above 0, in the file's unit or one such as mm or um"

static bool has_transform(const vxs_geometry *g)
{
    return g->affine_space || g->rigid_space;
}

// Many scans name no unit, and by custom their transforms are in mm. NULL if it is not known.
static const char *unit_of(const vxs_geometry *g)
{
    return g->unit ? vxs_unit_canonical(g->unit) : has_transform(g) ? "mm" : NULL;
}

// Spacings ----------------------------------------------------------------------------------------

// Reads lengths into the unit of `geometry`. Returns whether the text named any unit.
static bool parse_spacing(vxs_parser *p, vxs_geometry geometry, double spacing[3])
{
    const vxs_geometry own = p->op->in.geometry;
    for (int axis = 0; axis < 3; axis++) // Pretend that a voxel is one unit long.
        geometry.spacing[axis] = geometry.spacing[axis] > 0;
    p->op->in.geometry = geometry;
    const bool has_unit = vxs_parser_lengths(p, spacing);
    p->op->in.geometry = own;
    for (uint32_t axis = 0; axis < p->op->in.dimensions && p->status == VXS_OK; axis++)
        vxs_parser_require(p, spacing[axis] > 0);
    return has_unit;
}

static vxs_status check_spacing(const double spacing[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (spacing[axis] != 0 && !(spacing[axis] >= 1e-30 && spacing[axis] <= 1e30))
            return vxs_fail(VXS_ERR_INVALID,
                            "the spacing in %c is %s, and must be from 1e-30 to 1e30", 'x' + axis,
                            vxs_double_text(spacing[axis]).text);
    return VXS_OK;
}

// A volume without a known unit adopts the last unit in the text. The new unit is left in
// `op->state`.
static void parse_new_spacing(vxs_parser *p, vxs_op_desc *options)
{
    vxs_geometry geometry = {.spacing = {1, 1, 1}, .unit = unit_of(&p->op->in.geometry)};
    const bool takes_unit = !geometry.unit;
    for (const char *at = p->at; takes_unit && at && *at; at++) {
        char word[16] = "";
        const size_t length = strcspn(at, ",xX");
        memcpy(word, at, length < sizeof word ? length : 0);
        if (vxs_unit_factor(word, "m") > 0) {
            geometry.unit = vxs_unit_canonical(word);
            at += length - 1;
        }
    }
    if (parse_spacing(p, geometry, options->spacing))
        p->op->state = (void *)geometry.unit;
}

static void set_column_length(double transform[3][4], int axis, double length)
{
    const double before = vxs_column_length((const double(*)[4])transform, axis);
    for (int row = 0; row < 3 && before > 0; row++)
        transform[row][axis] = transform[row][axis] / before * length;
}

static vxs_status plan_spacing(vxs_op *op)
{
    const double *spacing = op->options.spacing;
    vxs_geometry *g = &op->out.geometry;
    VXS_TRY(check_spacing(spacing));
    for (int axis = 0; axis < 3; axis++)
        if (spacing[axis] > 0) {
            g->spacing[axis] = spacing[axis];
            set_column_length(g->affine, axis, spacing[axis]);
            set_column_length(g->rigid, axis, spacing[axis]);
        }
    g->unit = op->state ? op->state : g->unit;
    op->out.type = op->in.type;
    op->changes = 0;
    return VXS_OK;
}

static vxs_status run_spacing(vxs_op *op)
{
    return vxs_op_assign(op, op->source, op->result);
}

VXS_OPERATION(spacing, ":X,Y,Z", "set the spacing, and change no voxel", "X,Y,Z" SPACING_RULE,
              .parse = parse_new_spacing, .plan = plan_spacing, .run = run_spacing);

// Resampling to a spacing -------------------------------------------------------------------------

static void parse_resample(vxs_parser *p, vxs_op_desc *options)
{
    parse_spacing(p, p->op->in.geometry, options->spacing);
    vxs_parse_method(p, options);
}

// Puts the middle of the result on the middle of the input.
static void centre_axis(vxs_op *op, int axis, double step)
{
    op->map[axis][axis] = step;
    op->map[axis][3] = (op->in.size[axis] - 1.0 - step * (op->out.size[axis] - 1.0)) / 2;
}

static vxs_status plan_resample(vxs_op *op)
{
    const double *spacing = op->options.spacing, *own = op->in.geometry.spacing;
    VXS_TRY(check_spacing(spacing));
    for (int axis = 0; axis < 3; axis++) {
        const double step = spacing[axis] > 0 ? spacing[axis] / (own[axis] > 0 ? own[axis] : 1) : 1;
        const double size = fmax(round(op->in.size[axis] / step), 1);
        if (size > VXS_MAX_AXIS)
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "%c would go from %u to %.0f voxels, and the limit is %d", 'x' + axis,
                            op->in.size[axis], size, VXS_MAX_AXIS);
        op->out.size[axis] = (uint32_t)size;
        centre_axis(op, axis, step);
        if (!op->options.boundary) // Every place is within the input's outermost voxels.
            op->boundary.rules[axis] = VXS_BOUNDARY_REFLECT;
    }
    vxs_op_move_geometry(op);
    for (int axis = 0; axis < 3; axis++)
        op->out.geometry.spacing[axis] = spacing[axis] > 0 ? spacing[axis] : own[axis];
    return vxs_spline_plan(op);
}

VXS_OPERATION(resample, ":SPACING[:METHOD]", "resample to that spacing",
              "SPACING" SPACING_RULE VXS_METHOD_RULE, .traits = VXS_OP_RESIZES,
              .parse = parse_resample, .plan = plan_resample, .run = vxs_spline_run);

// Resampling to a grid ----------------------------------------------------------------------------

static void parse_like(vxs_parser *p, vxs_op_desc *options)
{
    const char *text = vxs_parser_rest(p), *name = text;
    // A path may contain colons. The text after the last one is split off only if it names a
    // method.
    vxs_op_desc chosen = *options;
    vxs_parser end = {.at = strrchr(text, ':')};
    vxs_parse_method(&end, &chosen);
    const bool has_method = end.at && !*end.at;
    const size_t length = has_method ? (size_t)(strrchr(text, ':') - text) : strlen(text);
    options->method = has_method ? chosen.method : options->method;
    vxs_parser_require(p, length > 0);
    if (!options->read_grid)
        vxs_parser_refuse(p, "there is no read_grid callback to read '%.*s'", (int)length, text);
    if (!p->at || p->status != VXS_OK)
        return;
    vxs_geometry *grid = vxs_arena_take(&p->op->memory, 1, sizeof *grid);
    p->status = grid ? vxs_arena_keep_string(&p->op->memory, &name) : vxs_fail_memory();
    if (!grid || p->status != VXS_OK)
        return;
    ((char *)name)[length] = '\0';
    grid->struct_size = sizeof *grid;
    p->status = options->read_grid(options->user, name, options->size, grid);
    options->grid = grid;
}

// `factor` takes the grid's lengths to the input's unit.
static vxs_status map_through_transforms(vxs_op *op, const vxs_geometry *grid, double factor)
{
    const vxs_geometry *own = &op->in.geometry;
    const double(*from)[4] = own->affine_space ? own->affine : own->rigid;
    const double(*to)[4] = grid->affine_space ? grid->affine : grid->rigid;
    double axes[3][3], inverse[3][3];
    for (int row = 0; row < 3; row++)
        memcpy(axes[row], from[row], sizeof axes[row]);
    if (!vxs_matrix_invert(axes, inverse))
        return vxs_fail(VXS_ERR_INVALID, "the axes of the volume's transform lie in one plane");
    memset(op->map, 0, sizeof op->map);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 3; k++)
                op->map[row][column] +=
                    inverse[row][k] * (factor * to[k][column] - (column == 3 ? from[k][3] : 0));
    return VXS_OK;
}

static vxs_status map_through_spacings(vxs_op *op, const vxs_geometry *grid, double factor)
{
    for (int axis = 0; axis < 3; axis++) {
        const double from = op->in.geometry.spacing[axis], to = factor * grid->spacing[axis];
        const bool is_known = from > 0 && to > 0;
        if (!is_known && op->in.size[axis] != op->out.size[axis])
            return vxs_fail(VXS_ERR_INVALID,
                            "the sizes differ in %c, and the %s has no transform or spacing to "
                            "say where its voxels lie; use zoom, or give it a spacing",
                            'x' + axis, from > 0 ? "grid" : "volume");
        centre_axis(op, axis, is_known ? to / from : 1);
    }
    return VXS_OK;
}

static bool misses_input(const vxs_op *op, uint32_t axis)
{
    const double *row = op->map[axis];
    double low = row[3], high = row[3];
    for (int i = 0; i < 3; i++)
        *(row[i] < 0 ? &low : &high) += row[i] * (op->out.size[i] - 1);
    return high < -1e-6 || low > op->in.size[axis] - 1 + 1e-6;
}

static vxs_status plan_like(vxs_op *op)
{
    const vxs_geometry *own = &op->in.geometry;
    vxs_geometry *grid = &op->out.geometry;
    VXS_NEED(op->options.grid, "grid");
    VXS_TRY(vxs_desc_copy(op->options.grid, "vxs_geometry", grid, sizeof *grid));
    VXS_TRY(vxs_arena_keep_string(&op->memory, &grid->unit));
    grid->struct_size = sizeof *grid;
    grid->time_step = own->time_step;
    grid->time_origin = own->time_origin;
    grid->time_unit = own->time_unit;
    vxs_op_take_size(op);
    if (has_transform(own) != has_transform(grid))
        return vxs_fail(VXS_ERR_INVALID,
                        "the %s has no transform and the other has one, so nothing says how they "
                        "lie to each other; use resample or affine",
                        has_transform(own) ? "grid" : "volume");

    const double known = vxs_unit_factor(unit_of(grid), unit_of(own));
    const double factor = known > 0 ? known : 1;
    op->assumes_mm = factor != 1 && (!own->unit || !grid->unit);
    VXS_TRY((has_transform(own) ? map_through_transforms : map_through_spacings)(op, grid, factor));

    bool misses = false;
    if (!op->options.boundary) { // Outside is 0, as in nibabel, or the constant boundary's value.
        const bool has_value = op->boundary.rules[0] == VXS_BOUNDARY_CONSTANT;
        op->boundary.value = has_value ? op->boundary.value : 0;
        for (size_t face = 0; face < VXS_LENGTH(op->boundary.values); face++)
            op->boundary.values[face] = op->boundary.value;
        for (uint32_t axis = 0; axis < op->in.dimensions; axis++) {
            op->boundary.rules[axis] = VXS_BOUNDARY_CONSTANT;
            misses |= misses_input(op, axis);
        }
        op->options.sampling |= VXS_SAMPLE_BETWEEN_CENTRES;
    }
    if (misses)
        vxs_log(&op->log, VXS_LOG_WARNING, "the grid lies wholly outside the volume");
    return vxs_spline_plan(op);
}

VXS_OPERATION(like, ":FILE[:METHOD]", "resample onto the grid of that file",
              "FILE has the grid" VXS_METHOD_RULE, .traits = VXS_OP_RESIZES, .parse = parse_like,
              .plan = plan_like, .run = vxs_spline_run);
