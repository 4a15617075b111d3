// Sizes and other short lists of whole numbers, as text.
#pragma once

#include "support/error.h"

// Reads up to three whole numbers between `separators`. Returns their count, or 0 for other text.
size_t vxs_parse_list(const char *text, const char *separators, uint32_t numbers[3]);

// Reads NXxNYxNZ, NXxNY, or N for a cube. An error message starts with `option`.
vxs_status vxs_size_parse(const char *option, const char *text, uint32_t size[3]);
