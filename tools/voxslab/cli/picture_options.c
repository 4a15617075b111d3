// Reads and checks the options of pictures.
#include "cli/picture_options.h"
#include "cli/report.h"
#include "support/file.h"
#include "support/size.h"
#include "support/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const picture_kinds[] = {"slices", "maximum", "mean", "raycast", NULL};
const char *const picture_axes[] = {"all", "x", "y", "z", NULL};
const char *const picture_colours[] = {"auto", "grey",   "ember",  "ocean",
                                       "clay", "signed", "labels", NULL};
const char *const picture_windows[] = {"lung", "mediastinum", "soft-tissue", "liver",
                                       "bone", "brain",       "stroke",      NULL};

int read_colours(const option *opt, const char *text)
{
    return read_choice(opt, vxs_equals_ignoring_case(text, "gray") ? "grey" : text);
}

// Slashes separate the channels, because 0,5,1,5 could be two numbers with decimal commas.
int read_windows(const option *opt, const char *text)
{
    vxs_picture_desc *desc = opt->target;
    memset(desc->channel_windows, 0, sizeof desc->channel_windows);
    desc->window[0] = desc->window[1] = 0;
    desc->window_preset = VXS_WINDOW_AUTO;
    if (isalpha((unsigned char)*text) && !strchr(text, ',')) {
        EXIT_TRY(read_choice(
            &(option){opt->name, .target = &desc->window_preset, .choices = opt->choices}, text));
        desc->window_preset += VXS_WINDOW_LUNG;
        return EXIT_DONE;
    }
    if (!strchr(text, '/'))
        return read_window(&(option){.name = opt->name, .target = desc->window}, text);
    const char *rest = text;
    desc->window[0] = INFINITY;
    desc->window[1] = -INFINITY;
    for (int c = 0; c < 3; c++, rest++) {
        float *own = desc->channel_windows[c];
        if (!(rest = scan_next_pair(rest, own)) || own[0] >= own[1] || !strchr("/", *rest))
            break;
        desc->window[0] = fminf(desc->window[0], own[0]);
        desc->window[1] = fmaxf(desc->window[1], own[1]);
        if (!*rest)
            return EXIT_DONE;
    }
    return fail_usage("--%s takes LOW,HIGH with LOW below HIGH for each of up to three channels, "
                      "such as 0,255/0,40, not '%s'",
                      opt->name, text);
}

int read_camera(const option *opt, const char *text)
{
    picture_options *options = opt->target;
    float angles[2];
    if (!scan_pair(text, angles))
        return fail_usage("--camera takes two angles in degrees, such as -45,20, not '%s'", text);
    options->angles[0] = angles[0];
    options->angles[1] = angles[1];
    options->has_angles = true;
    return EXIT_DONE;
}

int read_zoom(const option *opt, const char *text)
{
    double *zoom = &((picture_options *)opt->target)->desc.zoom;
    char *end;
    *zoom = strtod(text, &end);
    if (*end || !(*zoom >= 0.01 && *zoom <= 100))
        return fail_usage("--zoom takes a number from 0.01 to 100, not '%s'", text);
    return EXIT_DONE;
}

int read_label_fill(const option *opt, const char *text)
{
    double *fill = &((picture_options *)opt->target)->desc.label_fill;
    char *end;
    *fill = strtod(text, &end);
    if (end == text || *end || !(*fill >= 0 && *fill <= 1))
        return fail_usage("--label-fill takes an opacity from 0 to 1, such as 0.3, not '%s'", text);
    return EXIT_DONE;
}

int read_position(const option *opt, const char *text)
{
    picture_options *options = opt->target;
    options->position_count = vxs_parse_list(text, ",", options->position);
    if (options->position_count == 1)
        options->position[1] = options->position[2] = options->position[0];
    else if (options->position_count != 3)
        return fail_usage("--position takes N or X,Y,Z, in voxels from 0, not '%s'", text);
    return EXIT_DONE;
}

int read_pixels(const option *opt, const char *text)
{
    vxs_picture_desc *desc = &((picture_options *)opt->target)->desc;
    uint32_t sides[3] = {0};
    const size_t count = vxs_parse_list(text, "xX", sides);
    desc->width = sides[0];
    desc->height = sides[count == 2];
    if (count == 0 || count == 3 || desc->width < VXS_PICTURE_LEAST_SIDE ||
        desc->height < VXS_PICTURE_LEAST_SIDE || desc->width > VXS_PICTURE_MOST_SIDE ||
        desc->height > VXS_PICTURE_MOST_SIDE)
        return fail_usage("--pixels takes WIDTHxHEIGHT or N, each from %d to %d, not '%s'",
                          VXS_PICTURE_LEAST_SIDE, VXS_PICTURE_MOST_SIDE, text);
    return EXIT_DONE;
}

bool is_picture_path(const char *path)
{
    return vxs_path_has_extension(path, PICTURE_EXTENSION);
}

// These two return the name of an option that was given, or NULL: of one that only ray-casts take,
// and of one that any picture takes.
static const char *option_for_casts(const picture_options *options)
{
    const vxs_picture_desc *desc = &options->desc;
    return options->has_angles                    ? "camera"
           : desc->zoom != 0                      ? "zoom"
           : desc->opacity[0] != desc->opacity[1] ? "opacity"
                                                  : NULL;
}

static const char *option_for_pictures(const picture_options *options)
{
    const vxs_picture_desc *desc = &options->desc;
    return desc->kind != VXS_PICTURE_SLICES     ? "picture"
           : desc->axis != VXS_ACROSS_ALL       ? "axis"
           : options->position_count            ? "position"
           : desc->window[0] != desc->window[1] ? "window"
           : desc->window_preset                ? "window"
           : options->has_scale_bar             ? "scale-bar"
           : options->has_orientation           ? "orientation"
           : options->labels                    ? "labels"
           : desc->colours != VXS_COLOURS_AUTO  ? "colours"
           : desc->width                        ? "pixels"
                                                : option_for_casts(options);
}

int picture_options_check(const picture_options *options, bool has_picture)
{
    const char *for_pictures = option_for_pictures(options), *for_casts = option_for_casts(options);
    if (for_pictures && !has_picture)
        return fail_usage("--%s needs an output that ends in " PICTURE_EXTENSION, for_pictures);
    const vxs_picture_desc *desc = &options->desc;
    const bool is_cast = desc->kind == VXS_PICTURE_RAYCAST;
    if (for_casts && !is_cast)
        return fail_usage("--%s needs --picture raycast", for_casts);
    if (desc->label_fill > 0 && !options->labels)
        return fail_usage("--label-fill needs --labels");
    if (options->labels && is_cast)
        return fail_usage("--labels needs slices or a projection, not a ray-cast");
    if (options->position_count == 0)
        return EXIT_DONE;
    if (!is_cast && desc->kind != VXS_PICTURE_SLICES)
        return fail_usage("a projection combines all slices, so it has no --position");
    if (desc->axis == VXS_ACROSS_ALL && (is_cast || options->position_count == 1))
        return fail_usage("--position needs an --axis%s", is_cast ? " to cut" : ", or X,Y,Z");
    return EXIT_DONE;
}

vxs_picture_desc picture_options_desc(const picture_options *options, const vxs_geometry *geometry)
{
    vxs_picture_desc desc = options->desc;
    desc.struct_size = sizeof desc;
    desc.geometry = geometry;
    desc.position = options->position_count ? options->position : NULL;
    desc.angles = options->has_angles ? options->angles : NULL;
    desc.annotations = (options->has_scale_bar ? VXS_ANNOTATE_SCALE_BAR : 0) |
                       (options->has_orientation ? VXS_ANNOTATE_ORIENTATION : 0);
    return desc;
}
