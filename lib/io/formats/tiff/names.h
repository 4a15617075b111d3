// Which files of a folder are the slices, and in what order, by their names alone.
#pragma once

#include "io/formats/common/format.h"

// Puts the slices first, in their order, then the other numbered files, and then the rest. Sets
// how many `slices` there are, and how many files are `numbered`, the slices included.
vxs_status vxs_tiff_order_names(vxs_reader *reader, vxs_path_list *files, size_t *slices,
                                size_t *numbered);
