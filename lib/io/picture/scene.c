// Sets up a ray-cast picture: its window, opacity ramp, camera and cut.
#include <math.h>
#include <string.h>

#include <voxslab/ops.h>

#include "io/picture/colours.h"
#include "io/picture/fetch.h"

static const double default_angles[2] = {30, 5};
// Half the opacity ramp's width, as a fraction of the distance from its centre to the window's
// nearer end.
static const double ramp_share = 0.15;

// Takes the window's low end from the middle slices and its high end from a maximum projection,
// because slices can miss the object, and a projection can miss the background.
static vxs_status choose_windows(vxs_volume *vol, vxs_picture_info *info, bool *has_padding)
{
    vxs_windows slices = {0}, peaks = {0};
    VXS_TRY(vxs_fetch_windows(vol, VXS_PICTURE_DESC(.kind = VXS_PICTURE_SLICES), &slices));
    VXS_TRY(vxs_fetch_windows(
        vol, VXS_PICTURE_DESC(.kind = VXS_PICTURE_MAXIMUM, .axis = VXS_ACROSS_Z), &peaks));
    *has_padding = slices.has_padding || peaks.has_padding;
    // A projection may show too little of the background to tell the padding from it.
    peaks.shared[0] = slices.has_padding && slices.shared[0] < peaks.shared[1]
                          ? slices.shared[0]
                          : fminf(peaks.shared[0], slices.shared[0]);
    for (int c = 0; c < 3; c++)
        peaks.own[c][0] = fminf(peaks.own[c][0], slices.own[c][0]);
    vxs_windows_apply(&peaks, info);
    return VXS_OK;
}

// Finds Otsu's threshold. If the volume has padding, only values in the window count, because the
// padding would otherwise form one of the two classes.
static vxs_status find_level(vxs_volume *vol, uint32_t channel, const float window[2],
                             bool has_padding, float *level)
{
    if (!has_padding)
        return vxs_op_otsu(vol, channel, level);
    enum { BINS = 256 };
    uint64_t counts[BINS];
    VXS_TRY(vxs_op_histogram(vol, channel, window[0], window[1], BINS, counts));
    return vxs_op_otsu_of_histogram(window[0], window[1], BINS, counts, level);
}

// Centres the opacity ramp on the mean of the channels' thresholds. A threshold is skipped if
// outliers have pushed it out of the window, or if infinities leave it undefined.
static vxs_status choose_ramp(vxs_volume *vol, bool has_padding, vxs_picture_info *info)
{
    const double low = fminf(info->window[0], info->window[1]),
                 high = fmaxf(info->window[0], info->window[1]);
    float *ramp = info->opacity;
    double sum = 0, count = 0;
    for (uint32_t c = 0; c < vxs_min(vxs_volume_describe(vol)->channels, 3); c++) {
        const float *own = vxs_channel_window(info, c);
        float level = NAN;
        const vxs_status status = find_level(vol, c, own, has_padding, &level);
        if (status != VXS_OK && status != VXS_ERR_INVALID)
            return status;
        const double scaled =
            own == info->window ? level : low + (high - low) * (level - own[0]) / (own[1] - own[0]);
        if (status == VXS_OK && scaled > low && scaled < high) {
            sum += scaled;
            count++;
        }
    }
    double level = count > 0 ? sum / count : (low + high) / 2;
    // If a volume has only two values, all thresholds between them are equally good, and Otsu's
    // method gives the lowest.
    if (level < low + (high - low) / 64)
        level = (low + high) / 2;
    const double half = ramp_share * fmin(level - low, high - level);
    ramp[0] = (float)(level - half);
    ramp[1] = fmaxf((float)(level + half), nextafterf(ramp[0], INFINITY));
    return VXS_OK;
}

// A cut shows the inside, which is often darker than the brightest voxels.
static vxs_status suit_window_to_cut(vxs_volume *vol, const vxs_picture_desc *desc,
                                     vxs_picture_info *info)
{
    vxs_windows face = {0};
    VXS_TRY(vxs_fetch_windows(vol, VXS_PICTURE_DESC(.axis = desc->axis, .position = desc->position),
                              &face));
    const float top = face.shared[1];
    if (top > fmaxf(info->opacity[1], info->window[0]) && top < info->window[1])
        info->window[1] = top;
    return VXS_OK;
}

static void set_axes(const vxs_geometry *geometry, double axes[3][3])
{
    double lengths[3];
    const bool is_placed = vxs_measure_axes(geometry, lengths, axes);
    for (int i = 0; i < 9; i++) {
        const int world = i / 3, axis = i % 3;
        const double spacing = geometry->spacing[axis] > 0 ? geometry->spacing[axis] : 1;
        axes[world][axis] =
            is_placed ? axes[world][axis] * lengths[axis] : (world == axis) * spacing;
    }
}

// Takes away what lies on the camera's side of a slice.
static void cut(const vxs_volume_info *vol, const vxs_picture_desc *desc, vxs_raycast_desc *cast)
{
    const uint32_t size[3] = {vol->nx, vol->ny, vol->nz}, axis = desc->axis - VXS_ACROSS_X;
    const uint32_t slice = desc->position ? desc->position[axis] : size[axis] / 2;
    const double azimuth = cast->azimuth * acos(-1) / 180,
                 elevation = cast->elevation * acos(-1) / 180;
    const double towards_camera =
        cos(elevation) * (sin(azimuth) * cast->axes[0][axis] + cos(azimuth) * cast->axes[1][axis]) +
        sin(elevation) * cast->axes[2][axis];
    if (towards_camera >= 0)
        cast->size[axis] = slice + 1;
    else
        cast->from[axis] = slice;
}

static vxs_status cast_rays(vxs_volume *vol, const vxs_picture_desc *desc,
                            const vxs_picture_info *info, vxs_volume *picture)
{
    float colours[VXS_COLOUR_LEVELS][3];
    for (int level = 0; level < VXS_COLOUR_LEVELS; level++) {
        double rgb[3];
        vxs_colour_at(desc->colours ? desc->colours : VXS_COLOURS_CLAY,
                      level / (VXS_COLOUR_LEVELS - 1.0), rgb);
        for (int c = 0; c < 3; c++)
            colours[level][c] = (float)fmax(rgb[c], 0);
    }
    const double *angles = desc->angles ? desc->angles : default_angles;
    vxs_raycast_desc *cast =
        VXS_RAYCAST_DESC(.opacity = {info->opacity[0], info->opacity[1]},
                         .window = {info->window[0], info->window[1]}, .azimuth = angles[0],
                         .elevation = angles[1], .zoom = desc->zoom,
                         .colours = (const float *)colours, .colour_count = VXS_COLOUR_LEVELS);
    memcpy(cast->channel_windows, info->channel_windows, sizeof cast->channel_windows);
    set_axes(desc->geometry, cast->axes);
    if (desc->axis != VXS_ACROSS_ALL)
        cut(vxs_volume_describe(vol), desc, cast);
    return vxs_op_raycast(vol, picture, cast);
}

vxs_status vxs_scene_fetch(vxs_volume *vol, const vxs_picture_desc *desc, vxs_picture_info *info,
                           float **rgba)
{
    *rgba = vxs_allocate((uint64_t)info->width * info->height, 4 * sizeof(float));
    if (!*rgba)
        return vxs_io_no_memory(NULL);
    vxs_volume *picture;
    vxs_status status = vxs_volume_create(
        vxs_volume_context(vol),
        VXS_VOLUME_DESC(.nx = info->width, .ny = info->height, .channels = 4, .label = "picture"),
        &picture);
    const bool chooses_window = info->window[0] == info->window[1];
    bool has_padding = false;
    if (status == VXS_OK && chooses_window)
        status = choose_windows(vol, info, &has_padding);
    if (status == VXS_OK && info->opacity[0] == info->opacity[1])
        status = choose_ramp(vol, has_padding, info);
    if (status == VXS_OK && chooses_window && desc->axis != VXS_ACROSS_ALL &&
        !vxs_is_window(info->channel_windows[0]))
        status = suit_window_to_cut(vol, desc, info);
    if (status == VXS_OK)
        status = cast_rays(vol, desc, info, picture);
    if (status == VXS_OK)
        status = vxs_volume_read(picture, NULL, *rgba);
    vxs_volume_destroy(picture);
    return status;
}
