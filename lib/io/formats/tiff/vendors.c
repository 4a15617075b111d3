// The binary records in which microscopes describe their stacks: Zeiss LSM, Olympus FluoView
// (which Andor writes too) and MetaMorph.
#include <math.h>
#include <string.h>

#include "io/formats/tiff/file.h"

// Bytes past the end of the file read as zeros, which the records use for "not set".
static vxs_status fetch(vxs_tiff_file *file, uint64_t offset, unsigned char *bytes, size_t size)
{
    memset(bytes, 0, size);
    return offset < file->size
               ? vxs_source_read(file->source, offset, bytes, vxs_min(size, file->size - offset))
               : VXS_OK;
}

static uint64_t long_at(const vxs_tiff_file *file, const unsigned char *bytes)
{
    return vxs_tiff_unpack(file, bytes, 4);
}

// The absolute value of the double at `bytes`, or 0 if it is too large to be a spacing.
static double step_at(const vxs_tiff_file *file, const unsigned char *bytes)
{
    const uint64_t bits = vxs_tiff_unpack(file, bytes, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return fabs(value) < 1e15 ? fabs(value) : 0;
}

// Offsets in the record CZ_LSMINFO.
enum {
    LSM_MAGIC = 0,
    LSM_LENGTH = 4,
    LSM_SIZES = 8, // x, y, z, channels, time
    LSM_VOXEL = 40,
    LSM_SCAN_TYPE = 88,
    LSM_INTERVAL = 112,
    LSM_POSITIONS = 264,
    LSM_TILES = 268,
    LSM_END = 272
};

static vxs_status parse_lsm(vxs_tiff_file *file, uint64_t offset, vxs_tiff_description *out)
{
    unsigned char info[LSM_END];
    VXS_TRY(fetch(file, offset, info, sizeof info));
    const uint64_t magic = long_at(file, info + LSM_MAGIC);
    if (magic != 0x0300494c && magic != 0x0400494c)
        return VXS_OK;
    if (file->size > UINT32_MAX && !TIFFIsBigTIFF(file->tiff))
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, file->label,
                           "is a Zeiss LSM file past 4 GiB, whose offsets wrap around; convert it "
                           "with Bio-Formats: bfconvert -bigtiff FILE out.ome.tif");
    const uint64_t length = vxs_min(long_at(file, info + LSM_LENGTH), sizeof info);
    memset(info + length, 0, sizeof info - length); // Older versions end early.

    // The axis along a page's height, for each scan type. A line scan stacks its lines along z or
    // time.
    static const char heights[] = "YZTYZTYYZZT";
    const uint64_t type = vxs_tiff_unpack(file, info + LSM_SCAN_TYPE, 2);
    const char height = heights[type < strlen(heights) ? type : 0];
    const uint64_t ny = long_at(file, info + LSM_SIZES + 4),
                   nz = vxs_max(long_at(file, info + LSM_SIZES + 8), 1),
                   frames = vxs_max(long_at(file, info + LSM_SIZES + 16), 1);
    const vxs_tiff_kind *kind = &file->page.kind;
    const uint64_t rows = height == 'Y' ? ny : height == 'Z' ? nz : frames;
    out->author = "Zeiss LSM";
    out->is_stale = long_at(file, info + LSM_SIZES) != kind->width || rows != kind->height;
    if (out->is_stale)
        return VXS_OK;
    vxs_tiff_description_add(out, 'T', height == 'T' ? 1 : frames);
    vxs_tiff_description_add(out, 'Z', height == 'Y' ? nz : 1);
    out->page_axes[VXS_TIFF_HEIGHT] = height;
    out->page_axes[VXS_TIFF_SAMPLES] = 'C';
    out->repeats = vxs_max(long_at(file, info + LSM_POSITIONS), 1) *
                   vxs_max(long_at(file, info + LSM_TILES), 1);

    for (size_t axis = 0; axis < 3; axis++) {
        // Converts metres to micrometres by way of whole femtometres, so that 2e-7 gives exactly
        // 0.2.
        out->spacing[axis] = round(step_at(file, info + LSM_VOXEL + 8 * axis) * 1e15) / 1e9;
        memcpy(out->units[axis], "um", sizeof "um");
    }
    out->time_step = frames > 1 ? step_at(file, info + LSM_INTERVAL) : 0;
    memcpy(out->time_unit, "s", sizeof "s");
    return VXS_OK;
}

// The record MM_Header lists ten axes, fastest first. These are offsets in each.
enum { FLUOVIEW_AXES = 10, FLUOVIEW_FIRST_AXIS = 284 };
enum { AXIS_LENGTH = 16, AXIS_STEP = 28, AXIS_UNIT = 36, AXIS_END = 100 };

// A name or a unit in a field of `size` bytes, which it may fill.
static void copy_text(char to[VXS_UNIT_SIZE], const unsigned char *bytes, uint64_t size)
{
    char text[VXS_UNIT_SIZE] = "";
    memcpy(text, bytes, vxs_min(size, sizeof text - 1));
    vxs_tiff_parse_unit(text, "", to);
}

static char fluoview_axis(const unsigned char *bytes)
{
    static const char *const names[] = {"X", "Y", "Z", "T", "Time", "Ch", "Wavelength"};
    char name[VXS_UNIT_SIZE];
    copy_text(name, bytes, AXIS_LENGTH);
    for (size_t i = 0; i < VXS_LENGTH(names); i++) {
        if (vxs_equals_ignoring_case(name, names[i]))
            return "XYZTTCC"[i];
    }
    return '?';
}

static vxs_status parse_fluoview(vxs_tiff_file *file, uint64_t offset, vxs_tiff_description *out)
{
    unsigned char axes[FLUOVIEW_AXES][AXIS_END];
    VXS_TRY(fetch(file, vxs_add(offset, FLUOVIEW_FIRST_AXIS), (unsigned char *)axes, sizeof axes));
    vxs_tiff_axis array[FLUOVIEW_AXES];
    size_t first = FLUOVIEW_AXES;
    for (size_t i = 0; i < FLUOVIEW_AXES; i++) {
        const char name = fluoview_axis(axes[i]);
        const uint64_t length = long_at(file, axes[i] + AXIS_LENGTH);
        if (length == 0)
            continue;
        array[--first] = (vxs_tiff_axis){name, length};
        if (name == '?' || name == 'C')
            continue;
        *(name == 'T' ? &out->time_step : &out->spacing[name - 'X']) =
            step_at(file, axes[i] + AXIS_STEP);
        copy_text(name == 'T' ? out->time_unit : out->units[name - 'X'], axes[i] + AXIS_UNIT,
                  AXIS_END - AXIS_UNIT);
    }
    vxs_tiff_description_fit(out, array + first, FLUOVIEW_AXES - first, &file->page.kind, 0);
    if (out->is_stale)
        *out = (vxs_tiff_description){.is_stale = true};
    out->author = "FluoView";
    return VXS_OK;
}

static vxs_status read_ratio(vxs_tiff_file *file, uint64_t offset, double *value)
{
    unsigned char ratio[8];
    VXS_TRY(fetch(file, offset, ratio, sizeof ratio));
    const double divisor = (double)long_at(file, ratio + 4);
    *value = offset && divisor ? (double)(int32_t)long_at(file, ratio) / divisor : 0;
    return VXS_OK;
}

// Each of MetaMorph's settings is a number, and a value or its offset.
enum { IS_CALIBRATED = 3, X_CALIBRATION, Y_CALIBRATION, CALIBRATION_UNIT, MOST_SETTINGS = 1024 };

static vxs_status parse_metamorph(vxs_tiff_file *file, const vxs_tiff_extras *extras,
                                  vxs_tiff_description *out)
{
    const vxs_tiff_record *list = &extras->metamorph_settings;
    uint64_t settings[CALIBRATION_UNIT + 1] = {0};
    unsigned char bytes[4 + VXS_UNIT_SIZE];
    for (uint64_t i = 0; i < vxs_min(list->count, MOST_SETTINGS); i++) {
        VXS_TRY(fetch(file, vxs_add(list->offset, 8 * i), bytes, 8));
        if (long_at(file, bytes) < VXS_LENGTH(settings))
            settings[long_at(file, bytes)] = long_at(file, bytes + 4);
    }
    double z_step;
    VXS_TRY(read_ratio(file, extras->metamorph_planes.offset, &z_step));
    out->author = "MetaMorph";
    out->has_one_directory = true;
    vxs_tiff_description_add(out, z_step != 0 ? 'Z' : '?', extras->metamorph_planes.count);
    if (!settings[IS_CALIBRATED])
        return VXS_OK;

    out->spacing[2] = z_step;
    VXS_TRY(read_ratio(file, settings[X_CALIBRATION], &out->spacing[0]));
    VXS_TRY(read_ratio(file, settings[Y_CALIBRATION], &out->spacing[1]));
    VXS_TRY(fetch(file, settings[CALIBRATION_UNIT], bytes, sizeof bytes));
    if (settings[CALIBRATION_UNIT])
        copy_text(out->units[0], bytes + 4, long_at(file, bytes));
    return VXS_OK;
}

vxs_status vxs_tiff_parse_vendor(vxs_tiff_file *file, vxs_tiff_description *out)
{
    vxs_tiff_extras extras;
    *out = (vxs_tiff_description){0};
    VXS_TRY(vxs_tiff_file_extras(file, &extras));
    if (extras.lsm.count)
        VXS_TRY(parse_lsm(file, extras.lsm.offset, out));
    else if (extras.fluoview.count)
        VXS_TRY(parse_fluoview(file, extras.fluoview.offset, out));
    else if (extras.metamorph_planes.count)
        VXS_TRY(parse_metamorph(file, &extras, out));
    out->yields_to_pages = out->author != NULL;
    out->notes = out->author ? 1u << VXS_TIFF_SETTINGS : 0;
    return VXS_OK;
}
