// NIfTI-1 and -2, in one file or as a .hdr/.img pair, and their forerunner Analyze 7.5.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/common/format.h"
#include "io/formats/nifti/metadata.h"
#include "io/formats/nifti/quaternion.h"
#include "support/matrix.h"
#include "support/units.h"

typedef vxs_nifti_header nifti_header;

enum { INTENT_VECTOR = 1007, SPACE_UNIT_MASK = 0x07, TIME_UNIT_MASK = 0x38 };

static const struct datatype {
    int16_t code;
    uint16_t colours; // Interleaved within a voxel.
    uint32_t type;
} datatypes[] = {
    {128, 3, VXS_UINT8},  {2304, 4, VXS_UINT8}, {2, 1, VXS_UINT8},    {4, 1, VXS_INT16},
    {8, 1, VXS_INT32},    {16, 1, VXS_FLOAT32}, {64, 1, VXS_FLOAT64}, {256, 1, VXS_INT8},
    {512, 1, VXS_UINT16}, {768, 1, VXS_UINT32}, {1024, 1, VXS_INT64}, {1280, 1, VXS_UINT64},
};

static const struct unit {
    const char *name;
    uint8_t code;
} units[] = {{"m", 1},   {"mm", 2},  {"um", 3},   {"s", 8},     {"ms", 16},
             {"us", 24}, {"Hz", 32}, {"ppm", 40}, {"rad/s", 48}};

static bool recognises(const unsigned char head[VXS_FORMAT_HEAD_SIZE])
{
    return vxs_nifti_header_size(head) != 0;
}

/* Pairs --------------------------------------------------------------------------------------- */

// The length of `part`, such as ".hdr", and of any ".gz" after it, if they end `path`; else 0.
static size_t pair_extension(const char *path, const char *part)
{
    char packed[sizeof ".hdr.gz"];
    (void)snprintf(packed, sizeof packed, "%s.gz", part);
    return vxs_path_has_extension(path, part)     ? strlen(part)
           : vxs_path_has_extension(path, packed) ? strlen(packed)
                                                  : 0;
}

// Opens the other file of a .hdr/.img pair as the reader's source, if it exists. Each of the two
// may or may not be gzipped.
static vxs_status use_partner(vxs_reader *reader, size_t extension, bool is_header, bool *found)
{
    static const char *const endings[2][5] = {{".img", ".img.gz", ".IMG", ".IMG.GZ", ".IMG.gz"},
                                              {".hdr", ".hdr.gz", ".HDR", ".HDR.GZ", ".HDR.gz"}};
    const size_t stem = strlen(reader->path) - extension, size = stem + sizeof ".hdr.gz";
    char *path = malloc(size);
    if (!path)
        return vxs_io_no_memory(reader->path);
    *found = false;
    const size_t first = vxs_path_has_extension(reader->path, ".gz"), count = VXS_LENGTH(*endings);
    for (size_t i = 0; !*found && i < count; i++) {
        (void)snprintf(path, size, "%.*s%s", (int)stem, reader->path,
                       endings[is_header][(first + i) % count]);
        *found = vxs_path_kind_of(path) != VXS_PATH_MISSING;
    }
    const bool may_be_packed = is_header || vxs_path_has_extension(path, ".gz");
    const vxs_status status =
        *found ? vxs_reader_use_data(reader, vxs_path_name(path), 0,
                                     may_be_packed ? VXS_SOURCE_DETECT : VXS_SOURCE_PLAIN)
               : VXS_OK;
    free(path);
    return status;
}

vxs_status vxs_nifti_find_header(vxs_reader *reader)
{
    const size_t extension = pair_extension(reader->path, ".img");
    bool found;
    return extension ? use_partner(reader, extension, true, &found) : VXS_OK;
}

static vxs_status use_image(vxs_reader *reader)
{
    vxs_status status = vxs_source_verify(reader->source);
    if (status != VXS_OK)
        return status;
    if (pair_extension(reader->path, ".img")) {
        const bool is_packed = vxs_path_has_extension(reader->path, ".gz");
        return vxs_reader_use_data(reader, NULL, 0,
                                   is_packed ? VXS_SOURCE_DETECT : VXS_SOURCE_PLAIN);
    }
    const size_t extension = pair_extension(reader->path, ".hdr");
    bool found = false;
    if (extension)
        status = use_partner(reader, extension, false, &found);
    if (status == VXS_OK && !found)
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "is the header of a .hdr/.img pair, and has no .img beside it");
    return status;
}

/* Reading ------------------------------------------------------------------------------------- */

static vxs_status read_header(vxs_reader *reader, nifti_header *h)
{
    unsigned char bytes[VXS_NIFTI2_SIZE];
    vxs_status status = vxs_source_read(reader->source, 0, bytes, VXS_NIFTI1_SIZE);
    if (status == VXS_OK && vxs_nifti_header_size(bytes) == VXS_NIFTI2_SIZE)
        status = vxs_source_read(reader->source, VXS_NIFTI1_SIZE, bytes + VXS_NIFTI1_SIZE,
                                 VXS_NIFTI2_SIZE - VXS_NIFTI1_SIZE);
    if (status != VXS_OK)
        return status;
    vxs_nifti_header_decode(bytes, h);
    reader->is_wide = h->size == VXS_NIFTI2_SIZE;
    if (h->kind != VXS_NIFTI_UNMARKED)
        return VXS_OK;
    if (reader->is_wide)
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "the magic string of its NIfTI-2 header is damaged, as happens when a "
                           "file is transferred as text");
    if (!pair_extension(reader->path, ".hdr") && !pair_extension(reader->path, ".img"))
        return vxs_fail_in(
            VXS_ERR_UNSUPPORTED, reader->path,
            "the header lacks NIfTI's magic string \"n+1\": it is damaged, or Analyze 7.5 "
            "and not named .hdr");
    // Analyze uses these fields for other things. SPM's slope and intercept stay, since they lie
    // where NIfTI's do.
    h->qform_code = h->sform_code = h->xyzt_units = h->toffset = h->dim_info = 0;
    memset(&h->intent, 0, sizeof h->intent);
    memset(&h->slice, 0, sizeof h->slice);
    *h->intent_name = '\0';
    vxs_reader_assume(reader, VXS_REMEDY_NONE,
                      "it is Analyze 7.5, which has no orientation to rely on");
    return VXS_OK;
}

static vxs_status read_type(vxs_reader *reader, const nifti_header *h, uint32_t *colours)
{
    for (const struct datatype *d = datatypes; d < datatypes + VXS_LENGTH(datatypes); d++) {
        if (d->code != h->datatype)
            continue;
        reader->type = vxs_type_find(d->type);
        *colours = d->colours;
        if (h->bitpix != 0 && h->bitpix != 8 * reader->type->bytes * d->colours)
            vxs_log(&reader->log, VXS_LOG_WARNING,
                    "bitpix %d disagrees with the datatype %s, and is ignored", (int)h->bitpix,
                    reader->type->name);
        return VXS_OK;
    }
    return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                       "NIfTI datatype %d is not an integer, float32, float64, RGB or RGBA",
                       (int)h->datatype);
}

// Converts back to int64. The largest values were rounded up to 2^63, which would overflow.
static int64_t whole(double field)
{
    return field < 0x1p63 ? (int64_t)field : INT64_MAX;
}

static vxs_status read_shape(vxs_reader *reader, const nifti_header *h, uint32_t colours)
{
    if (h->dim[0] < 1 || h->dim[0] > 7)
        return vxs_fail_in(VXS_ERR_IO, reader->path, "dim[0] is %" PRId64 ", and must be 1 to 7",
                           whole(h->dim[0]));
    uint64_t dim[8] = {0, 1, 1, 1, 1, 1, 1, 1};
    for (int i = 1; i <= (int)h->dim[0]; i++) {
        if (h->dim[i] == 0 && i > 3) // Analyze's writers leave unused axes at 0.
            continue;
        if (h->dim[i] < 1)
            return vxs_fail_in(VXS_ERR_IO, reader->path,
                               "dim[%d] is %" PRId64 ", and must be positive", i, whole(h->dim[i]));
        dim[i] = (uint64_t)whole(h->dim[i]);
    }
    if (dim[6] > 1 || dim[7] > 1 || (dim[5] > 1 && colours > 1))
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                           "has more axes than x, y, z, frames and channels");
    if (h->dim[0] < 3)
        reader->dimensions = (uint32_t)h->dim[0];
    return vxs_reader_set_shape(reader,
                                (vxs_shape){dim[1], dim[2], dim[3], dim[5] * colours, dim[4]});
}

// A slope of 0 means no scaling, and so does NaN, which nibabel writes.
static vxs_status read_scaling(vxs_reader *reader, const nifti_header *h)
{
    if (h->scl_slope == 0 || !isfinite(h->scl_slope))
        return VXS_OK;
    if (!isfinite(h->scl_inter))
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "the header is damaged: scl_slope is set, but scl_inter is not finite");
    reader->scaling = (vxs_scaling){h->scl_slope, h->scl_inter};
    return VXS_OK;
}

static const char *unit_name(int code)
{
    for (size_t i = 0; i < VXS_LENGTH(units); i++) {
        if (units[i].code == code)
            return units[i].name;
    }
    return NULL;
}

static double finite_or_zero(double value)
{
    return isfinite(value) ? value : 0;
}

// Returns the transform's space, after clearing a transform that is unset or unusable.
static uint32_t vet_transform(const vxs_reader *reader, const char *name, double code,
                              double (*transform)[4])
{
    bool finite = true;
    for (int i = 0; i < 12; i++)
        finite &= isfinite(transform[i / 4][i % 4]) != 0;
    if (code > 0 && finite)
        return (uint32_t)fmin(code, INT16_MAX);
    if (code > 0)
        vxs_log(&reader->log, VXS_LOG_WARNING, "the %s is not finite, and is ignored", name);
    memset(transform, 0, sizeof(double[3][4]));
    return VXS_SPACE_NONE;
}

// pixdim gives the qform's spacing. The sform takes precedence over the qform, so where the two
// disagree, the spacing is taken from the sform.
static void settle_spacing(vxs_reader *reader)
{
    vxs_geometry *g = &reader->geometry;
    vxs_number_text stated[3];
    bool differs = false;
    for (int axis = 0; g->affine_space && axis < 3; axis++) {
        const double length = vxs_column_length((const double(*)[4])g->affine, axis);
        stated[axis] = vxs_float_text((float)g->spacing[axis]);
        if (length > 0 && vxs_lengths_differ(length, g->spacing[axis])) {
            differs |= g->spacing[axis] > 0;
            g->spacing[axis] = length;
        }
    }
    if (differs)
        vxs_reader_assume(reader, VXS_REMEDY_NONE,
                          "the spacing is the sform's, though pixdim %s %s, %s, %s",
                          g->rigid_space ? "and the qform say" : "says", stated[0].text,
                          stated[1].text, stated[2].text);
    else if (vxs_geometry_transforms_differ(g))
        vxs_reader_assume(reader, VXS_REMEDY_NONE,
                          "its position is taken from the sform, though the qform differs");
}

static void read_geometry(vxs_reader *reader, const nifti_header *h)
{
    vxs_geometry *g = &reader->geometry;
    for (int row = 0; row < 3; row++) {
        g->spacing[row] = fabs(finite_or_zero(h->pixdim[row + 1]));
        g->rigid[row][3] = h->qoffset[row];
        for (int column = 0; column < 4; column++)
            g->affine[row][column] = h->srow[row][column];
    }
    const vxs_quaternion q = {h->quatern[0], h->quatern[1], h->quatern[2], h->pixdim[0] < 0};
    vxs_quaternion_to_axes(q, g->spacing, g->rigid);
    g->rigid_space = vet_transform(reader, "qform", h->qform_code, g->rigid);
    g->affine_space = vet_transform(reader, "sform", h->sform_code, g->affine);
    settle_spacing(reader);
    g->time_step = finite_or_zero(h->pixdim[4]);
    g->time_origin = finite_or_zero(h->toffset);
    g->unit = unit_name((int)h->xyzt_units & SPACE_UNIT_MASK);
    g->time_unit = unit_name((int)h->xyzt_units & TIME_UNIT_MASK);
}

static vxs_status open_nifti(vxs_reader *reader)
{
    nifti_header h;
    uint32_t colours;
    vxs_status status = read_header(reader, &h);
    if (status == VXS_OK)
        status = read_type(reader, &h, &colours);
    if (status == VXS_OK)
        status = read_shape(reader, &h, colours);
    if (status == VXS_OK && colours == 1) // The standard exempts colours from scaling.
        status = read_scaling(reader, &h);
    if (status != VXS_OK)
        return status;
    if (!(h.vox_offset >= 0 && h.vox_offset < 0x1p62))
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "the header is damaged: vox_offset is negative, too large or NaN");
    read_geometry(reader, &h);
    VXS_TRY(vxs_nifti_read_metadata(reader, &h, colours > 1));

    uint64_t offset = (uint64_t)h.vox_offset;
    if (h.kind != VXS_NIFTI_SINGLE)
        status = use_image(reader);
    // The standard says that a smaller offset means this one.
    else if (offset < h.size + VXS_NIFTI_EXTENDER_SIZE)
        offset = h.size + VXS_NIFTI_EXTENDER_SIZE;
    if (status != VXS_OK)
        return status;
    return vxs_dense_open(reader, offset, colours > 1 ? VXS_DENSE_INTERLEAVED : VXS_DENSE_PLANAR,
                          h.is_swapped);
}

/* Writing ------------------------------------------------------------------------------------- */

static const struct datatype *choose_datatype(vxs_writer *writer)
{
    vxs_writer_widen_rare_types(writer, "NIfTI");
    const bool has_colours =
        !vxs_scaling_is_set(writer->scaling) && !vxs_nifti_needs_channel_axis(writer);
    const uint64_t colours = has_colours ? writer->shape.channels : 1;
    const struct datatype *d = datatypes;
    while (d->type != writer->type->number || (d->colours > 1 && d->colours != colours))
        d++;
    return d;
}

static void write_shape(const vxs_writer *writer, uint32_t colours, nifti_header *h)
{
    const vxs_shape *s = &writer->shape;
    const uint64_t channels = s->channels / colours;
    const uint64_t axes = channels > 1 ? 5 : s->frames > 1 ? 4 : 3;
    const uint64_t dim[8] = {axes, s->nx, s->ny, s->nz, s->frames, channels, 1, 1};
    h->size = writer->is_wide ? VXS_NIFTI2_SIZE : VXS_NIFTI1_SIZE;
    for (int i = 0; i < 8; i++) {
        if (dim[i] > INT16_MAX)
            h->size = VXS_NIFTI2_SIZE;
        h->dim[i] = (double)dim[i];
        h->pixdim[i] = 1;
    }
    h->intent.code = channels > 1 ? INTENT_VECTOR : 0;
}

// Returns the code of the nearest unit that NIfTI has. `*factor` converts from `name` to that unit.
static uint8_t unit_code(const vxs_writer *writer, const char *name, int mask, double *factor)
{
    *factor = 1;
    if (!name || !*name)
        return 0;
    const struct unit *best = NULL;
    for (const struct unit *u = units; u < units + VXS_LENGTH(units); u++) {
        const double ratio = strcmp(u->name, name) == 0 ? 1 : vxs_unit_factor(name, u->name);
        if ((u->code & mask) && ratio > 0 && (!best || fabs(log(ratio)) < fabs(log(*factor)))) {
            best = u;
            *factor = ratio;
        }
    }
    if (!best)
        vxs_log(&writer->log, VXS_LOG_WARNING, "NIfTI cannot keep the unit '%.64s'", name);
    return best ? best->code : 0;
}

static void write_sform(const double transform[3][4], uint32_t space, nifti_header *h)
{
    h->sform_code = space;
    memcpy(h->srow, transform, sizeof h->srow);
}

static void write_qform(const vxs_writer *writer, const vxs_geometry *g, nifti_header *h)
{
    // pixdim scales the qform. So if the geometry's spacing came from an sform that disagrees with
    // the qform, pixdim gets the qform's own spacing back.
    double spacing[3];
    for (int axis = 0; axis < 3; axis++) {
        const double own = vxs_column_length(g->rigid, axis);
        const bool is_sforms =
            g->affine_space && vxs_lengths_differ(own, g->spacing[axis]) &&
            !vxs_lengths_differ(vxs_column_length(g->affine, axis), g->spacing[axis]);
        spacing[axis] = is_sforms && own > 0 ? own : g->spacing[axis];
    }
    vxs_quaternion q;
    if (vxs_quaternion_from_axes(g->rigid, spacing, &q)) {
        memcpy(&h->pixdim[1], spacing, sizeof spacing);
        h->qform_code = g->rigid_space;
        h->pixdim[0] = q.mirrors_z ? -1 : 1;
        h->quatern[0] = q.b;
        h->quatern[1] = q.c;
        h->quatern[2] = q.d;
        for (int row = 0; row < 3; row++)
            h->qoffset[row] = g->rigid[row][3];
    } else if (!g->affine_space) {
        write_sform(g->rigid, g->rigid_space, h);
    } else {
        vxs_log(&writer->log, VXS_LOG_WARNING,
                "the rigid transform is sheared or disagrees with the spacing, and is left out");
    }
}

static void write_geometry(const vxs_writer *writer, vxs_geometry g, nifti_header *h)
{
    const vxs_placement placement = vxs_geometry_placement(&g);
    for (int axis = 0; axis < 3; axis++) {
        if (g.spacing[axis] == 0)
            g.spacing[axis] = placement.spacing[axis];
    }
    double length_factor, time_factor;
    h->xyzt_units = unit_code(writer, g.unit, SPACE_UNIT_MASK, &length_factor) |
                    unit_code(writer, g.time_unit, TIME_UNIT_MASK, &time_factor);
    vxs_geometry_scale(&g, length_factor);
    memcpy(&h->pixdim[1], g.spacing, sizeof g.spacing);
    h->pixdim[4] = g.time_step * time_factor;
    h->toffset = g.time_origin * time_factor;
    if (g.affine_space)
        write_sform(g.affine, g.affine_space, h);
    if (g.rigid_space)
        write_qform(writer, &g, h);
}

static vxs_status create_nifti(vxs_writer *writer, const vxs_geometry *geometry)
{
    if (geometry->affine_space > INT16_MAX || geometry->rigid_space > INT16_MAX)
        return vxs_fail_in(VXS_ERR_INVALID, writer->path,
                           "a transform's space is not a VXS_SPACE_*");
    const struct datatype *datatype = choose_datatype(writer);
    nifti_header h = {
        .datatype = datatype->code,
        .bitpix = 8 * writer->type->bytes * datatype->colours,
        .scl_slope = writer->scaling.slope,
        .scl_inter = writer->scaling.intercept,
    };
    write_shape(writer, datatype->colours, &h);
    write_geometry(writer, *geometry, &h);
    vxs_text bytes = {0};
    vxs_text_append(&bytes, (const char[VXS_NIFTI2_SIZE]){0}, h.size);
    vxs_nifti_write_metadata(writer, &h, &bytes);
    h.vox_offset = (double)bytes.length;

    vxs_status status = bytes.failed ? vxs_io_no_memory(writer->path) : VXS_OK;
    if (status == VXS_OK) {
        vxs_nifti_header_encode(&h, (unsigned char *)bytes.data);
        status = vxs_dense_create(writer, bytes.data, bytes.length,
                                  datatype->colours > 1 ? VXS_DENSE_INTERLEAVED : VXS_DENSE_PLANAR);
    }
    vxs_text_free(&bytes);
    return status;
}

const vxs_format vxs_format_nifti = {
    .name = "nifti",
    .extensions = {".nii", ".nii.gz"},
    .has_scaling = true,
    .recognises = recognises,
    .open = open_nifti,
    .read_slice = vxs_dense_read_slice,
    .create = create_nifti,
    .write_slice = vxs_dense_write_slice,
};

// This row only adds the extensions of pairs. Their content is recognised by vxs_format_nifti.
const vxs_format vxs_format_nifti_pair = {
    .name = "nifti",
    .extensions = {".hdr", ".hdr.gz", ".img", ".img.gz"},
    .open = open_nifti,
};
