// Gets what a picture shows from the device. Descriptors here have been checked.
#pragma once

#include "io/picture/draw.h"

// The slices or projections that `desc` asks for. Needs vxs_planes_free() also on failure.
vxs_status vxs_planes_fetch(vxs_volume *vol, const vxs_picture_desc *desc, vxs_planes *planes);
void vxs_planes_free(vxs_planes *planes);

// The windows that suit those planes.
vxs_status vxs_fetch_windows(vxs_volume *vol, const vxs_picture_desc *desc, vxs_windows *out);

// Ray-casts a picture of the size in `info`, and chooses the window and the opacity ramp if `info`
// leaves them empty. The caller frees `*rgba`, even after a failure.
vxs_status vxs_scene_fetch(vxs_volume *vol, const vxs_picture_desc *desc, vxs_picture_info *info,
                           float **rgba);
