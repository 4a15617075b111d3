// The public calls that make a table of measures, from volumes or from slices.
#include <string.h>

#include "ops/objects/measure_sweep.h"
#include "support/desc.h"
#include "support/units.h"

enum { SLAB_VOXELS = 1 << 22 };

// What stays the same from slab to slab.
typedef struct measuring {
    vxs_context *ctx;
    vxs_measure_desc desc;
    vxs_label_table *table;
} measuring;

static vxs_status run(vxs_op *op)
{
    VXS_TRY(vxs_sweep_plan(op->state));
    VXS_TRY(vxs_sweep_open(op->state));
    return vxs_sweep_gather(op->state);
}

static const vxs_operation operation = {{.name = "measure"}, .run = run};

// Passes progress on, except for the report of 0 out of 0 passes that vxs_op_execute() makes after
// every slab.
static int report(void *user, uint64_t done, uint64_t total)
{
    const vxs_measure_desc *desc = user;
    return total && desc->progress(desc->user, done, total);
}

static vxs_status add_slab(measuring *m, const vxs_operand *labels, const vxs_operand *image,
                           uint32_t z)
{
    vxs_op op = {&operation,
                 {.progress = m->desc.progress ? report : NULL, .user = &m->desc},
                 .in = {.size = {labels->size[0], labels->size[1], labels->size[2]}},
                 .from = *labels,
                 .is_global = true,
                 .ctx = m->ctx};
    op.state = &(vxs_sweep){&op,
                            image,
                            m->table,
                            m->desc.channel,
                            .first_slice = z,
                            .done = z,
                            .total = m->table->size[2]};
    return vxs_op_execute(&op, false);
}

// Rescales the spacings so that their product is a voxel's volume, or area, in that unit.
static vxs_status convert_spacing(const char *volume_unit, uint32_t nz, vxs_geometry *geometry)
{
    uint32_t power;
    const char *length = vxs_unit_of_power(volume_unit, &power);
    if (!length)
        return vxs_fail(VXS_ERR_INVALID, "'%s' is not a unit of volume, such as l, ml, mm3 or um3",
                        volume_unit);
    if (power == 2 && nz > 1)
        return vxs_fail(VXS_ERR_INVALID, "%s is an area, and there are %u slices", volume_unit, nz);
    const char *own = geometry->unit && *geometry->unit ? geometry->unit : "mm";
    const double factor = vxs_unit_factor(own, length);
    if (factor == 0)
        return vxs_fail(VXS_ERR_INVALID,
                        "the spacing is in '%s', which is not a known unit of length", own);
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (axis < power && !(geometry->spacing[axis] > 0))
            return vxs_fail(VXS_ERR_INVALID, "%s needs the spacing along %c, which is unknown",
                            volume_unit, 'x' + axis);
        geometry->spacing[axis] = axis < power ? geometry->spacing[axis] * factor : 1;
    }
    return VXS_OK;
}

static vxs_status begin(measuring *m, const vxs_operand *labels, const vxs_operand *image,
                        const vxs_measure_desc *desc)
{
    vxs_geometry geometry;
    VXS_TRY(vxs_desc_copy(desc, "vxs_measure_desc", &m->desc, sizeof m->desc));
    VXS_TRY(vxs_desc_copy(m->desc.geometry, "vxs_geometry", &geometry, sizeof geometry));
    if (m->desc.unused)
        return vxs_fail(VXS_ERR_INVALID, "`unused` must be zero");
    if (m->desc.volume_unit)
        VXS_TRY(convert_spacing(m->desc.volume_unit, labels->size[2], &geometry));
    if (labels->channels != 1)
        return vxs_fail(VXS_ERR_INVALID, "the labels have %u channels, and must have one",
                        labels->channels);
    if (image && memcmp(labels->size, image->size, sizeof image->size) != 0)
        return vxs_fail(VXS_ERR_INVALID, "the labels are %s but the image is %s",
                        vxs_size_name(labels->size).text, vxs_size_name(image->size).text);
    if (image)
        VXS_TRY(vxs_op_check_channel(&(vxs_op){.options = {.channel = m->desc.channel},
                                               .in = {.channels = image->channels}}));
    else if (m->desc.wants_centres_of_mass)
        return vxs_fail(VXS_ERR_INVALID, "centres of mass need an image");
    vxs_measure_desc known = m->desc;
    known.geometry = &geometry;
    return vxs_label_table_create(labels->size, image ? &image->type : NULL, &known, &m->table);
}

static vxs_status end(const measuring *m, vxs_status status, vxs_label_table **out)
{
    if (status == VXS_OK && (status = vxs_label_table_sort(m->table)) == VXS_OK)
        *out = m->table;
    else
        vxs_label_table_destroy(m->table);
    return vxs_op_prefix_error("measure", status);
}

static vxs_status measure_volumes(measuring *m, vxs_volume *labels, vxs_volume *image,
                                  const vxs_measure_desc *desc)
{
    vxs_volume *second = image ? image : labels;
    if (labels->info.is_array || second->info.is_array)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "it takes no array volume; use a stencil to copy a component out of it");
    VXS_TRY(vxs_op_check_pair(labels, second, VXS_OP_CHANGES_CHANNELS));
    const vxs_operand operands[] = {vxs_operand_of_volume(labels), vxs_operand_of_volume(second)};
    VXS_TRY(begin(m, operands, image ? operands + 1 : NULL, desc));
    return add_slab(m, operands, image ? operands + 1 : NULL, 0);
}

vxs_status vxs_measure(vxs_volume *labels, vxs_volume *image, const vxs_measure_desc *desc,
                       vxs_label_table **out)
{
    if (out)
        *out = NULL;
    if (!labels || !out)
        return vxs_fail(VXS_ERR_INVALID, "measuring needs labels and out");
    measuring m = {.ctx = labels->ctx};
    return end(&m, measure_volumes(&m, labels, image, desc), out);
}

static vxs_status describe_slices(const vxs_slices_desc *given, vxs_slices_desc *slices,
                                  vxs_operand *operand)
{
    VXS_TRY(vxs_desc_copy(given, "vxs_slices_desc", slices, sizeof *slices));
    if (!slices->read || !slices->nx || slices->unused)
        return vxs_fail(VXS_ERR_INVALID, "slices need read and nx, and `unused` must be zero");
    if (!vxs_type_find(slices->type))
        return vxs_fail(VXS_ERR_INVALID, "type %u is not a stored type", slices->type);
    if (vxs_max(slices->nx, vxs_max(slices->ny, slices->nz)) > VXS_MAX_AXIS)
        return vxs_fail(VXS_ERR_TOO_LARGE, "an axis has at most %d voxels", VXS_MAX_AXIS);
    *operand = (vxs_operand){{slices->nx, slices->ny ? slices->ny : 1, slices->nz ? slices->nz : 1},
                             .channels = 1,
                             .type = slices->type};
    return VXS_OK;
}

// The caller frees the memory of `slabs`.
static vxs_status measure_slabs(measuring *m, const vxs_slices_desc *const given[2],
                                const vxs_measure_desc *desc, vxs_operand slabs[2])
{
    vxs_slices_desc sources[2];
    const size_t count = given[1] ? 2 : 1;
    const vxs_operand *image = given[1] ? slabs + 1 : NULL;
    for (size_t i = 0; i < count; i++)
        VXS_TRY(describe_slices(given[i], &sources[i], &slabs[i]));
    VXS_TRY(begin(m, slabs, image, desc));
    const uint32_t nz = slabs->size[2];
    const uint64_t slice = (uint64_t)slabs->size[0] * slabs->size[1];
    const uint32_t most = (uint32_t)vxs_min(vxs_max(SLAB_VOXELS / slice, 1), nz);
    for (size_t i = 0; i < count; i++)
        if (!(slabs[i].memory = vxs_allocate(slice * most, vxs_type_bytes(slabs[i].type))))
            return vxs_fail_memory();
    for (uint32_t z = 0; z < nz; z += most) {
        for (size_t i = 0; i < count; i++) {
            slabs[i].size[2] = (uint32_t)vxs_min(most, nz - z);
            VXS_TRY(sources[i].read(sources[i].user, z, slabs[i].size[2], slabs[i].memory));
        }
        VXS_TRY(add_slab(m, slabs, image, z));
    }
    return VXS_OK;
}

vxs_status vxs_measure_slices(vxs_context *ctx, const vxs_slices_desc *labels,
                              const vxs_slices_desc *image, const vxs_measure_desc *desc,
                              vxs_label_table **out)
{
    if (out)
        *out = NULL;
    if (!ctx || !labels || !out)
        return vxs_fail(VXS_ERR_INVALID, "measuring needs ctx, labels and out");
    measuring m = {.ctx = ctx};
    vxs_operand slabs[2] = {0};
    const vxs_status status =
        measure_slabs(&m, (const vxs_slices_desc *[]){labels, image}, desc, slabs);
    free(slabs[0].memory);
    free(slabs[1].memory);
    return end(&m, status, out);
}
