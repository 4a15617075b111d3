#include "device/formats.h"

#include "support/checked.h"
#include "support/types.h"

enum { MAX_FORMATS = 512 }; // The specification names fewer combinations than this.

cl_image_format vxs_image_format_of(uint32_t type)
{
    // Halves are stored as integer bits, since drivers round them differently. So are 64-bit types.
    static const cl_channel_type channel_types[2][5] = {
        {[1] = CL_UNSIGNED_INT8, [2] = CL_UNSIGNED_INT16, [4] = CL_UNSIGNED_INT32},
        {[1] = CL_SIGNED_INT8, [2] = CL_SIGNED_INT16, [4] = CL_SIGNED_INT32}};
    const vxs_type_info *row = vxs_type_find(type);
    return (cl_image_format){CL_RGBA, type == VXS_FLOAT32 ? CL_FLOAT
                                      : row->bytes == 8
                                          ? CL_UNSIGNED_INT32
                                          : channel_types[row->kind == 'i'][row->bytes]};
}

// OpenCL numbers orders and types consecutively.
static void add_name(const char *const *names, size_t count, cl_uint first, cl_uint value,
                     vxs_text *out)
{
    if (value >= first && value - first < count)
        vxs_text_add(out, names[value - first]);
    else
        vxs_text_format(out, "0x%x", value);
}

void vxs_image_format_add_name(cl_image_format format, vxs_text *out)
{
    static const char *const orders[] = {"R",    "A",     "RG",    "RA",        "RGB",
                                         "RGBA", "BGRA",  "ARGB",  "INTENSITY", "LUMINANCE",
                                         "Rx",   "RGx",   "RGBx",  "DEPTH",     "DEPTH_STENCIL",
                                         "sRGB", "sRGBx", "sRGBA", "sBGRA",     "ABGR"};
    static const char *const types[] = {
        "SNORM_INT8",      "SNORM_INT16",       "UNORM_INT8",     "UNORM_INT16",  "UNORM_SHORT_565",
        "UNORM_SHORT_555", "UNORM_INT_101010",  "SIGNED_INT8",    "SIGNED_INT16", "SIGNED_INT32",
        "UNSIGNED_INT8",   "UNSIGNED_INT16",    "UNSIGNED_INT32", "HALF_FLOAT",   "FLOAT",
        "UNORM_INT24",     "UNORM_INT_101010_2"};
    vxs_text_add(out, out->length ? " " : "");
    add_name(orders, VXS_LENGTH(orders), CL_R, format.image_channel_order, out);
    vxs_text_add(out, "/");
    add_name(types, VXS_LENGTH(types), CL_SNORM_INT8, format.image_channel_data_type, out);
}

static vxs_status list_formats(cl_context context, cl_mem_flags access, cl_image_format *formats,
                               cl_uint *count)
{
    *count = 0;
    const cl_int error = vxs_cl.clGetSupportedImageFormats(context, access, CL_MEM_OBJECT_IMAGE2D,
                                                           MAX_FORMATS, formats, count);
    *count = (cl_uint)vxs_min(*count, MAX_FORMATS);
    return vxs_cl_check(error, "listing image formats");
}

vxs_status vxs_image_formats_name(cl_context context, vxs_text *names)
{
    cl_image_format read[MAX_FORMATS], written[MAX_FORMATS];
    cl_uint read_count, written_count;
    VXS_TRY(list_formats(context, CL_MEM_READ_ONLY, read, &read_count));
    VXS_TRY(list_formats(context, CL_MEM_WRITE_ONLY, written, &written_count));
    for (cl_uint i = 0; i < read_count; i++)
        for (cl_uint j = 0; j < written_count; j++)
            if (read[i].image_channel_order == written[j].image_channel_order &&
                read[i].image_channel_data_type == written[j].image_channel_data_type) {
                vxs_image_format_add_name(read[i], names);
                break;
            }
    return vxs_text_status(names);
}
