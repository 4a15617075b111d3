// NIfTI-1 in one file. Fields have the names that the standard gives them.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "format.h"
#include "quaternion.h"

typedef struct nifti_header {
    int32_t sizeof_hdr;
    char unused_analyze[36];
    int16_t dim[8];
    char unused_intent[12];
    int16_t intent_code, datatype, bitpix, slice_start;
    float pixdim[8], vox_offset, scl_slope, scl_inter;
    char unused_slices[3];
    uint8_t xyzt_units;
    char unused_display[12];
    float toffset;
    char unused_text[112];
    int16_t qform_code, sform_code;
    float quatern[3], qoffset[3], srow[3][4];
    char intent_name[16], magic[4];
} nifti_header;

enum {
    HEADER_SIZE = 348,
    NIFTI2_HEADER_SIZE = 540,
    DATA_OFFSET = 352, // After four bytes that announce extensions.
    INTENT_VECTOR = 1007,
    SPACE_UNIT_MASK = 0x07,
    TIME_UNIT_MASK = 0x38
};
_Static_assert(sizeof(nifti_header) == HEADER_SIZE, "the header has no padding");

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

static bool starts_with_size(const void *head, int32_t size)
{
    int32_t swapped = size;
    vxs_samples_swap(&swapped, sizeof swapped, 1);
    return memcmp(head, &size, sizeof size) == 0 || memcmp(head, &swapped, sizeof size) == 0;
}

static bool recognises(const unsigned char head[VXS_FORMAT_HEAD_SIZE])
{
    return starts_with_size(head, HEADER_SIZE) || starts_with_size(head, NIFTI2_HEADER_SIZE);
}

/* Reading ------------------------------------------------------------------------------------- */

static void swap_header(nifti_header *h)
{
    vxs_samples_swap(h->dim, sizeof(int16_t), 8);
    vxs_samples_swap(&h->datatype, sizeof(int16_t), 1);
    vxs_samples_swap(&h->bitpix, sizeof(int16_t), 1);
    vxs_samples_swap(h->pixdim, sizeof(float), 8);
    vxs_samples_swap(&h->vox_offset, sizeof(float), 1);
    vxs_samples_swap(&h->scl_slope, sizeof(float), 1);
    vxs_samples_swap(&h->scl_inter, sizeof(float), 1);
    vxs_samples_swap(&h->toffset, sizeof(float), 1);
    vxs_samples_swap(&h->qform_code, sizeof(int16_t), 1);
    vxs_samples_swap(&h->sform_code, sizeof(int16_t), 1);
    vxs_samples_swap(h->quatern, sizeof(float), 3);
    vxs_samples_swap(h->qoffset, sizeof(float), 3);
    vxs_samples_swap(h->srow, sizeof(float), 12);
}

static vxs_status read_header(vxs_reader *reader, nifti_header *h, bool *is_swapped)
{
    const vxs_status status = vxs_source_read(reader->source, 0, h, sizeof *h);
    if (status != VXS_OK)
        return status;
    if (starts_with_size(h, NIFTI2_HEADER_SIZE))
        return vxs_io_fail(VXS_ERR_UNSUPPORTED, reader->path,
                           "NIfTI-2 is not supported, only NIfTI-1");
    if (memcmp(h->magic, "ni1", sizeof h->magic) == 0)
        return vxs_io_fail(VXS_ERR_UNSUPPORTED, reader->path,
                           "a .hdr/.img pair is not supported, only NIfTI-1 in one file");
    if (memcmp(h->magic, "n+1", sizeof h->magic) != 0)
        return vxs_io_fail(VXS_ERR_UNSUPPORTED, reader->path,
                           "the header lacks NIfTI's mark \"n+1\": it is Analyze 7.5, or damaged");
    *is_swapped = h->sizeof_hdr != HEADER_SIZE;
    if (*is_swapped)
        swap_header(h);
    return VXS_OK;
}

static vxs_status read_type(vxs_reader *reader, const nifti_header *h, uint32_t *colours)
{
    for (const struct datatype *d = datatypes; d < datatypes + VXS_IO_COUNT(datatypes); d++) {
        if (d->code != h->datatype)
            continue;
        reader->type = vxs_sample_type_find(d->type);
        *colours = d->colours;
        if (h->bitpix != 0 && h->bitpix != 8 * reader->type->size * d->colours)
            vxs_io_say(&reader->log, VXS_LOG_WARNING,
                       "bitpix %d disagrees with the datatype %s, and is ignored", h->bitpix,
                       reader->type->name);
        return VXS_OK;
    }
    return vxs_io_fail(VXS_ERR_UNSUPPORTED, reader->path,
                       "NIfTI datatype %d is not an integer, float32, float64, RGB or RGBA",
                       h->datatype);
}

static vxs_status read_shape(vxs_reader *reader, const nifti_header *h, uint32_t colours)
{
    if (h->dim[0] < 1 || h->dim[0] > 7)
        return vxs_io_fail(VXS_ERR_IO, reader->path, "dim[0] is %d, and must be 1 to 7", h->dim[0]);
    uint64_t dim[8] = {0, 1, 1, 1, 1, 1, 1, 1};
    for (int i = 1; i <= h->dim[0]; i++) {
        if (h->dim[i] < 1)
            return vxs_io_fail(VXS_ERR_IO, reader->path, "dim[%d] is %d, and must be positive", i,
                               h->dim[i]);
        dim[i] = (uint64_t)h->dim[i];
    }
    if (dim[6] > 1 || dim[7] > 1 || (dim[5] > 1 && colours > 1))
        return vxs_io_fail(VXS_ERR_UNSUPPORTED, reader->path,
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
        return vxs_io_fail(VXS_ERR_IO, reader->path,
                           "scl_slope is set, but scl_inter is no number");
    reader->slope = h->scl_slope;
    reader->intercept = h->scl_inter;
    return VXS_OK;
}

static const char *unit_name(int code)
{
    for (size_t i = 0; i < VXS_IO_COUNT(units); i++) {
        if (units[i].code == code)
            return units[i].name;
    }
    return NULL;
}

static double finite_or_zero(float value)
{
    return isfinite(value) ? value : 0;
}

// Returns the transform's space, after clearing a transform that is unset or unusable.
static uint32_t vet_transform(const vxs_reader *reader, const char *name, int16_t code,
                              double transform[3][4])
{
    bool finite = true;
    for (int i = 0; i < 12; i++)
        finite &= isfinite(transform[i / 4][i % 4]) != 0;
    if (code > 0 && finite)
        return (uint32_t)code;
    if (code > 0)
        vxs_io_say(&reader->log, VXS_LOG_WARNING, "the %s is not finite, and is ignored", name);
    memset(transform, 0, sizeof(double[3][4]));
    return VXS_SPACE_NONE;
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
    g->time_step = finite_or_zero(h->pixdim[4]);
    g->time_origin = finite_or_zero(h->toffset);
    g->unit = unit_name(h->xyzt_units & SPACE_UNIT_MASK);
    g->time_unit = unit_name(h->xyzt_units & TIME_UNIT_MASK);
}

static vxs_status open_nifti(vxs_reader *reader)
{
    nifti_header h;
    bool is_swapped;
    uint32_t colours;
    vxs_status status = read_header(reader, &h, &is_swapped);
    if (status == VXS_OK)
        status = read_type(reader, &h, &colours);
    if (status == VXS_OK)
        status = read_shape(reader, &h, colours);
    if (status == VXS_OK && colours == 1) // The standard exempts colours from scaling.
        status = read_scaling(reader, &h);
    if (status != VXS_OK)
        return status;
    if (!(h.vox_offset >= 0 && h.vox_offset < 0x1p62f))
        return vxs_io_fail(VXS_ERR_IO, reader->path, "vox_offset is no place in a file");
    read_geometry(reader, &h);

    // The standard reads any smaller offset as 352.
    const uint64_t offset = h.vox_offset < DATA_OFFSET ? DATA_OFFSET : (uint64_t)h.vox_offset;
    return vxs_dense_open(reader, offset, colours > 1 ? VXS_DENSE_INTERLEAVED : VXS_DENSE_PLANAR,
                          is_swapped);
}

/* Writing ------------------------------------------------------------------------------------- */

static const struct datatype *choose_datatype(vxs_writer *writer)
{
    const vxs_sample_type *asked = writer->type;
    if (asked->id == VXS_FLOAT16 || asked->id == VXS_BOOL) {
        writer->type = vxs_sample_type_find(asked->id == VXS_BOOL ? VXS_UINT8 : VXS_FLOAT32);
        vxs_io_say(&writer->log, VXS_LOG_WARNING, "NIfTI has no %s, so it holds %s", asked->name,
                   writer->type->name);
    }
    const struct datatype *d = datatypes;
    while (d->type != writer->type->id || (d->colours > 1 && d->colours != writer->shape.channels))
        d++;
    return d;
}

static vxs_status write_shape(const vxs_writer *writer, uint32_t colours, nifti_header *h)
{
    const vxs_shape *s = &writer->shape;
    const uint64_t channels = s->channels / colours;
    const uint64_t axes = channels > 1 ? 5 : s->frames > 1 ? 4 : 3;
    const uint64_t dim[8] = {axes, s->nx, s->ny, s->nz, s->frames, channels, 1, 1};
    for (int i = 0; i < 8; i++) {
        if (dim[i] > INT16_MAX)
            return vxs_io_fail(VXS_ERR_TOO_LARGE, writer->path,
                               "an axis of %" PRIu64 " is past NIfTI-1's limit of %d; use .npy",
                               dim[i], INT16_MAX);
        h->dim[i] = (int16_t)dim[i];
        h->pixdim[i] = 1;
    }
    h->intent_code = channels > 1 ? INTENT_VECTOR : 0;
    return VXS_OK;
}

static uint8_t unit_code(const vxs_writer *writer, const char *name, int mask)
{
    if (!name || !*name)
        return 0;
    for (size_t i = 0; i < VXS_IO_COUNT(units); i++) {
        if ((units[i].code & mask) && strcmp(units[i].name, name) == 0)
            return units[i].code;
    }
    vxs_io_say(&writer->log, VXS_LOG_WARNING, "NIfTI cannot keep the unit '%.64s'", name);
    return 0;
}

static void write_sform(const double transform[3][4], uint32_t space, nifti_header *h)
{
    h->sform_code = (int16_t)space;
    for (int i = 0; i < 12; i++)
        h->srow[i / 4][i % 4] = (float)transform[i / 4][i % 4];
}

static void write_qform(const vxs_writer *writer, const vxs_geometry *g, nifti_header *h)
{
    vxs_quaternion q;
    if (vxs_quaternion_from_axes(g->rigid, g->spacing, &q)) {
        h->qform_code = (int16_t)g->rigid_space;
        h->pixdim[0] = q.mirrors_z ? -1 : 1;
        h->quatern[0] = (float)q.b;
        h->quatern[1] = (float)q.c;
        h->quatern[2] = (float)q.d;
        for (int row = 0; row < 3; row++)
            h->qoffset[row] = (float)g->rigid[row][3];
    } else if (!g->affine_space) {
        write_sform(g->rigid, g->rigid_space, h);
    } else {
        vxs_io_say(&writer->log, VXS_LOG_WARNING,
                   "the rigid transform is sheared or disagrees with the spacing, and is left out");
    }
}

static void write_geometry(const vxs_writer *writer, const vxs_geometry *g, nifti_header *h)
{
    for (int axis = 0; axis < 3; axis++) {
        if (g->spacing[axis] > 0)
            h->pixdim[axis + 1] = (float)g->spacing[axis];
    }
    h->pixdim[4] = (float)g->time_step;
    h->toffset = (float)g->time_origin;
    h->xyzt_units = unit_code(writer, g->unit, SPACE_UNIT_MASK) |
                    unit_code(writer, g->time_unit, TIME_UNIT_MASK);
    if (g->affine_space)
        write_sform(g->affine, g->affine_space, h);
    if (g->rigid_space)
        write_qform(writer, g, h);
}

static vxs_status create_nifti(vxs_writer *writer, const vxs_geometry *geometry)
{
    if (geometry->affine_space > INT16_MAX || geometry->rigid_space > INT16_MAX)
        return vxs_io_fail(VXS_ERR_INVALID, writer->path, "a transform's space is no VXS_SPACE_*");
    const struct datatype *datatype = choose_datatype(writer);
    nifti_header h = {
        .sizeof_hdr = HEADER_SIZE,
        .datatype = datatype->code,
        .bitpix = (int16_t)(8 * writer->type->size * datatype->colours),
        .vox_offset = DATA_OFFSET,
        .scl_slope = 1,
        .magic = "n+1",
    };
    const vxs_status status = write_shape(writer, datatype->colours, &h);
    if (status != VXS_OK)
        return status;
    write_geometry(writer, geometry, &h);

    unsigned char bytes[DATA_OFFSET] = {0};
    memcpy(bytes, &h, sizeof h);
    return vxs_dense_create(writer, bytes, sizeof bytes,
                            datatype->colours > 1 ? VXS_DENSE_INTERLEAVED : VXS_DENSE_PLANAR);
}

const vxs_format vxs_format_nifti = {
    .name = "nifti",
    .extensions = {".nii", ".nii.gz"},
    .recognises = recognises,
    .open = open_nifti,
    .read_slice = vxs_dense_read_slice,
    .create = create_nifti,
    .write_slice = vxs_dense_write_slice,
};
