// Groups a volume's reads by the row that they lie in. Read 0 is the voxel itself, and read n + 1
// is tap n. A row is identified by its first read.
#pragma once

#include "lang/analyse/unit.h"

const int *vxs_read_offset(const vxs_param *param, size_t read);
bool vxs_reads_share_row(const vxs_param *param, size_t a, size_t b);
bool vxs_is_first_in_row(const vxs_param *param, size_t read);

// Whether some tap in the row has a dx other than 0.
bool vxs_is_row_shifted(const vxs_param *param, size_t first);

vxs_row_counts vxs_count_rows(const vxs_param *param);

// The largest |dz| among the taps whose dx or dy is not 0.
int vxs_param_lead(const vxs_param *param);
