// Sets the reader's geometry and scaling from a description and the resolution tags.
#include "io/formats/tiff/description.h"

#include <math.h>
#include <string.h>

#include "support/units.h"

// Whether this is a usual printing resolution, as programs write when they know no pixel size.
static bool is_for_print(double pixels_in_inch)
{
    static const double usual[] = {72, 96, 100, 120, 144, 150, 180, 200, 240, 300, 400, 600, 1200};
    for (size_t i = 0; i < VXS_LENGTH(usual); i++) {
        if (fabs(pixels_in_inch - usual[i]) < 1e-3 * usual[i])
            return true;
    }
    return false;
}

// The unit of the resolution tags, or NULL if they have none.
static const char *resolution_unit(const vxs_tiff_extras *extras)
{
    // TIFF defines codes 1 to 3. Codes 4 and 5 come from the standards related to EXIF.
    static const char *const units[] = {NULL, NULL, "inch", "cm", "mm", "um"};
    return extras->resolution_unit < VXS_LENGTH(units) ? units[extras->resolution_unit] : NULL;
}

// A metric unit was set on purpose, whereas the inch is only the default.
static bool has_metric_resolution(const vxs_tiff_extras *extras)
{
    return extras->resolution_unit > 2 && resolution_unit(extras);
}

static bool has_print_resolution(const vxs_tiff_extras *extras)
{
    const char *unit = resolution_unit(extras);
    const double *size = extras->pixel_size;
    return size[0] != 0 && size[0] == size[1] &&
           is_for_print((unit ? vxs_unit_factor("inch", unit) : 1) / size[0]);
}

static void apply_resolution(const vxs_tiff_extras *extras, vxs_reader *reader)
{
    const double *size = extras->pixel_size;
    if (size[0] == 0 || size[1] == 0 || has_print_resolution(extras) ||
        (size[0] == 1 && size[1] == 1 && extras->resolution_unit < 4))
        return;
    memcpy(reader->geometry.spacing, size, sizeof extras->pixel_size);
    vxs_reader_set_unit(reader, resolution_unit(extras));
    vxs_reader_assume(reader, VXS_REMEDY_NONE,
                      "the resolution tags are taken as the size of a pixel");
}

// The factor from the unit of the resolution tags to the description's `unit`. If the two units
// differ, ImageJ ignores that of the tags, except for Micro-Manager's pair of "cm" and "um".
static double resolution_factor(const char *unit, const vxs_tiff_extras *extras, vxs_reader *reader)
{
    const char *tagged = resolution_unit(extras);
    const double size = extras->pixel_size[0];
    const double factor = has_metric_resolution(extras) ? vxs_unit_factor(tagged, unit) : 0;
    if (factor == 0 || factor == 1 || size == 0)
        return 1;
    // Otherwise plausibility decides: a pixel is hardly ever over 400 units wide, or under 1/400 of
    // a unit.
    const bool is_known_pair = strcmp(tagged, "cm") == 0 && strcmp(unit, "um") == 0;
    if (is_known_pair && size * factor < 400)
        return factor;
    const bool follows_tags = is_known_pair || (factor > 1 && size < 1.0 / 400);
    vxs_log(
        &reader->log, VXS_LOG_WARNING,
        "its resolution tags say %s and its description says %s; a pixel is taken as %s %s wide",
        tagged, unit, vxs_float_text((float)(follows_tags ? size * factor : size)).text, unit);
    return follows_tags ? factor : 1;
}

// Sets the spacing, converted to the unit of the first axis that has one.
static void apply_spacing(const vxs_tiff_description *description, const double spacing[3],
                          vxs_reader *reader)
{
    const char *unit = "";
    for (int axis = 0; axis < 3; axis++) {
        const char *own = description->units[axis];
        if (spacing[axis] == 0)
            continue;
        if (!*unit)
            unit = own;
        const double factor = !*own || strcmp(own, unit) == 0 ? 1 : vxs_unit_factor(own, unit);
        if (factor == 0)
            vxs_log(&reader->log, VXS_LOG_WARNING,
                    "the %c spacing is left out: its unit %s does not convert to %s", "xyz"[axis],
                    own, unit);
        reader->geometry.spacing[axis] = fabs(spacing[axis]) * factor;
    }
    vxs_reader_set_unit(reader, unit);
}

static void apply_origin(const vxs_tiff_description *description, vxs_reader *reader)
{
    const double *origin = description->origin;
    if (origin[0] == 0 && origin[1] == 0 && origin[2] == 0 && !description->is_y_inverted)
        return;
    double transform[3][4] = {{0}};
    for (int axis = 0; axis < 3; axis++) {
        const double spacing = reader->geometry.spacing[axis];
        const bool is_inverted = axis == 1 && description->is_y_inverted;
        const double zero =
            is_inverted && origin[axis] == 0 ? (double)reader->shape.ny - 1 : origin[axis];
        transform[axis][axis] = (spacing > 0 ? spacing : 1) * (is_inverted ? -1 : 1);
        transform[axis][3] = 0 - zero * transform[axis][axis];
    }
    vxs_geometry_set_transform(&reader->geometry, transform, VXS_SPACE_SCANNER);
}

void vxs_tiff_description_apply(const vxs_tiff_description *description,
                                const vxs_tiff_extras *extras, vxs_reader *reader)
{
    double spacing[3];
    memcpy(spacing, description->spacing, sizeof spacing);
    const double *size = extras->pixel_size;
    // If the description gives no lengths, as with Bio-Formats, the resolution tags keep their own
    // unit.
    const bool has_lengths = *description->units[0] || spacing[2] != 0;
    const bool uses_resolution =
        description->uses_resolution &&
        (has_lengths || !(has_metric_resolution(extras) ||
                          (resolution_unit(extras) && has_print_resolution(extras))));
    if (uses_resolution && (has_lengths || size[0] != 1 || size[1] != 1)) {
        const double factor = resolution_factor(description->units[0], extras, reader);
        spacing[0] = size[0] * factor;
        spacing[1] = size[1] * factor;
    }
    if (description->implies_spacing && spacing[0] != 0 && spacing[2] == 0 &&
        reader->shape.nz > 1) {
        spacing[2] = 1;
        vxs_reader_assume(reader, VXS_REMEDY_NONE,
                          "it gives no z spacing, which ImageJ takes as 1");
    }
    if (spacing[0] != 0 || spacing[1] != 0 || spacing[2] != 0)
        apply_spacing(description, spacing, reader);
    else if (!uses_resolution)
        apply_resolution(extras, reader);
    apply_origin(description, reader);

    if (description->time_step != 0) {
        reader->geometry.time_step = description->time_step;
        vxs_reader_set_time_unit(reader, description->time_unit);
    }
    if (description->slope != 0) {
        reader->scaling.slope = description->slope;
        reader->scaling.intercept = description->intercept;
    }
    if (description->has_curve)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "ImageJ's calibration curve for the values is not applied");
    if (description->clips_at_zero)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "ImageJ shows its negative calibrated values as 0, and they are read as they are");
}
