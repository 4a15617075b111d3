// Diagnoses drivers that the ICD loader skips silently because it cannot load them.
#pragma once

#include "support/text.h"

// Returns the number of drivers that are registered with the loader. If the loader has found fewer
// `platforms`, each driver that fails to load adds a line to `notes`. On Windows, where drivers are
// in the registry, this returns 0.
size_t vxs_icd_check(size_t platforms, vxs_text *notes);
