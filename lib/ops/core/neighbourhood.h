// The neighbours of a voxel under a connectivity of 6, 18 or 26.
#pragma once

#include <stdint.h>

#include <voxslab/voxslab.h>

enum { VXS_NEIGHBOURHOOD = 27 }; // The places of a box of 3x3x3, x fastest.

// Sets the centre and its neighbours to 1, and the rest to 0. A connectivity of 0 stands for 6.
vxs_status vxs_neighbourhood(uint32_t connectivity, uint8_t places[VXS_NEIGHBOURHOOD]);
