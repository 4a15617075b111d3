// Runs that are to be split or streamed, and the limits that force that on a small volume.
#pragma once

#include "config.h"

// The case of run number `index`, its configuration, and its reach along z. NULL past the last.
// Each group of five runs has every stored type, and every rule along z.
const ref_case *ref_slabs_get(unsigned index, uint32_t schedule, ref_config *config,
                              uint32_t *reach);

// Lowers a limit, so that a slab of `config->placement` holds about `slices` with its halos.
void ref_slabs_limit(const ref_case *test, const ref_config *config, uint32_t slices,
                     vxs_context_desc *desc);
