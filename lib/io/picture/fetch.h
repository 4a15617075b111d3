// Gets what a picture shows from the device. Descriptors here have been checked.
#pragma once

#include "io/picture/draw.h"

// The slices or projections that `desc` asks for. Needs vxs_planes_free() also on failure.
vxs_status vxs_planes_fetch(vxs_volume *vol, const vxs_picture_desc *desc, vxs_planes *planes);
void vxs_planes_free(vxs_planes *planes);

// The windows that suit those planes.
vxs_status vxs_fetch_windows(vxs_volume *vol, const vxs_picture_desc *desc, vxs_windows *out);

// Casts a picture of the size in `info`, and chooses its window and opacity ramp where they are
// empty. The caller frees `*rgba`, also on failure.
vxs_status vxs_scene_fetch(vxs_volume *vol, const vxs_picture_desc *desc, vxs_picture_info *info,
                           float **rgba);
