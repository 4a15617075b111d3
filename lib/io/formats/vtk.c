// VTK's XML image data, which is only written. The samples are appended raw, a block for each
// frame.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/common/format.h"

enum { MOST_FRAMES = 10000 }; // Each is a line of the header, and has four digits.

static const char trailer[] = "\n  </AppendedData>\n</VTKFile>\n";

// Each block starts with the size of its samples.
static uint64_t block_size(const vxs_writer *writer)
{
    return sizeof(uint64_t) +
           vxs_shape_bytes(&writer->shape, writer->type->bytes) / writer->shape.frames;
}

static void add_extent(vxs_text *xml, const char *name, const vxs_shape *shape)
{
    vxs_text_format(xml, " %s=\"0 %" PRIu64 " 0 %" PRIu64 " 0 %" PRIu64 "\"", name, shape->nx - 1,
                    shape->ny - 1, shape->nz - 1);
}

// VTK files do not name their coordinate system. ITK and 3D Slicer read them as LPS, so a transform
// is converted to LPS.
static void add_placement(vxs_text *xml, const vxs_placement *p)
{
    const double flip = p->space != VXS_SPACE_NONE ? -1 : 1, signs[3] = {flip, flip, 1};
    for (int i = 0; i < 3; i++)
        vxs_header_add_number(xml, i ? " " : " Origin=\"", signs[i] * p->origin[i]);
    for (int i = 0; i < 3; i++)
        vxs_header_add_number(xml, i ? " " : "\" Spacing=\"", p->spacing[i]);
    for (int i = 0; i < 9; i++)
        vxs_header_add_number(xml, i ? " " : "\" Direction=\"",
                              signs[i / 3] * p->direction[i / 3][i % 3]);
    vxs_text_format(xml, "\"");
}

static void add_times(vxs_text *xml, const vxs_geometry *g, uint64_t frames)
{
    vxs_text_format(xml,
                    "      <DataArray type=\"Float64\" Name=\"frame_times\" "
                    "NumberOfTuples=\"%" PRIu64 "\" format=\"ascii\">",
                    frames);
    for (uint64_t frame = 0; frame < frames; frame++)
        vxs_header_add_number(xml, frame ? " " : "", g->time_origin + (double)frame * g->time_step);
    vxs_text_format(xml, "</DataArray>\n");
}

// VTK spells a string as the numbers of its bytes, so nothing in it can be taken for XML.
static void add_string(vxs_text *xml, const char *name, const char *string)
{
    if (!string || !*string)
        return;
    vxs_text_format(
        xml, "      <Array type=\"String\" Name=\"%s\" NumberOfTuples=\"1\" format=\"ascii\">",
        name);
    for (const unsigned char *c = (const unsigned char *)string; *c; c++)
        vxs_text_format(xml, "%d ", *c < 128 ? *c : *c - 256);
    vxs_text_format(xml, "0</Array>\n");
}

// Each frame is an array of its own, because VTK drops the geometry of a file that uses VTK's own
// time steps.
static void add_arrays(vxs_text *xml, const vxs_writer *writer)
{
    const vxs_shape *shape = &writer->shape;
    const char kind = writer->type->kind;
    const char *type = kind == 'f' ? "Float" : kind == 'i' ? "Int" : "UInt";
    for (uint64_t frame = 0; frame < shape->frames; frame++) {
        char name[32] = "values";
        if (shape->frames > 1)
            (void)snprintf(name, sizeof name, "frame_%04" PRIu64, frame);
        if (frame == 0)
            vxs_text_format(xml, "      <PointData Scalars=\"%s\">\n", name);
        vxs_text_format(xml,
                        "        <DataArray type=\"%s%d\" Name=\"%s\" NumberOfComponents=\"%" PRIu64
                        "\" format=\"appended\" offset=\"%" PRIu64 "\"/>\n",
                        type, 8 * writer->type->bytes, name, shape->channels,
                        frame * block_size(writer));
    }
    vxs_text_format(xml, "      </PointData>\n");
}

static vxs_text compose(const vxs_writer *writer, const vxs_geometry *geometry)
{
    const vxs_shape *shape = &writer->shape;
    const vxs_placement placement = vxs_geometry_placement(geometry);
    vxs_text xml = {0};
    vxs_text_format(&xml,
                    "<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\" version=\"1.0\" "
                    "byte_order=\"%sEndian\" header_type=\"UInt64\">\n  <ImageData",
                    vxs_host_is_big_endian() ? "Big" : "Little");
    add_extent(&xml, "WholeExtent", shape);
    add_placement(&xml, &placement);
    vxs_text_format(&xml, ">\n    <FieldData>\n");
    add_string(&xml, "space", placement.space != VXS_SPACE_NONE ? "LPS" : NULL);
    add_string(&xml, "unit", geometry->unit);
    add_string(&xml, "time_unit", shape->frames > 1 ? geometry->time_unit : NULL);
    if (shape->frames > 1 && (geometry->time_step != 0 || geometry->time_origin != 0))
        add_times(&xml, geometry, shape->frames);
    vxs_text_format(&xml, "    </FieldData>\n    <Piece");
    add_extent(&xml, "Extent", shape);
    vxs_text_format(&xml, ">\n");
    add_arrays(&xml, writer);
    vxs_text_format(&xml, "    </Piece>\n  </ImageData>\n  <AppendedData encoding=\"raw\">\n   _");
    return xml;
}

static vxs_status create_vtk(vxs_writer *writer, const vxs_geometry *geometry)
{
    const uint64_t frames = writer->shape.frames;
    if (frames > MOST_FRAMES)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, writer->path,
                           "has %" PRIu64 " frames, and the limit is %d; write them one to a file",
                           frames, MOST_FRAMES);
    vxs_writer_widen_rare_types(writer, "VTK");
    vxs_geometry_warn_of_loss(&writer->log, geometry, frames, "VTK",
                              ~(unsigned)VXS_KEEPS_SECOND_TRANSFORM);
    const vxs_text xml = compose(writer, geometry);
    const vxs_sink_plan plan = {.size = xml.length + frames * block_size(writer) + strlen(trailer)};
    vxs_status status = xml.failed ? vxs_io_no_memory(writer->path)
                                   : vxs_sink_open(writer->path, plan, &writer->sink);
    if (status == VXS_OK)
        status = vxs_sink_write(writer->sink, 0, xml.data, xml.length);
    writer->dense.offset = xml.length;
    free(xml.data);
    return status;
}

static vxs_status append(vxs_writer *writer, const void *bytes, size_t size)
{
    writer->dense.offset += size;
    return vxs_sink_write(writer->sink, writer->dense.offset - size, bytes, size);
}

static vxs_status write_slice(vxs_writer *writer, uint64_t index, const void *samples)
{
    const size_t slice_size = vxs_shape_slice_samples(&writer->shape) * writer->type->bytes;
    const uint64_t frame_size = slice_size * writer->shape.nz;
    const vxs_status status =
        index % writer->shape.nz == 0 ? append(writer, &frame_size, sizeof frame_size) : VXS_OK;
    return status == VXS_OK ? append(writer, samples, slice_size) : status;
}

static vxs_status finish(vxs_writer *writer)
{
    return append(writer, trailer, strlen(trailer));
}

const vxs_format vxs_format_vtk = {
    .name = "vtk",
    .extensions = {".vti"},
    .encodings = 1 << VXS_ENCODING_RAW,
    .create = create_vtk,
    .write_slice = write_slice,
    .finish = finish,
};
