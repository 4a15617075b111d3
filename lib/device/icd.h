// The ICD loader passes over a driver that it cannot load, and does not say so.
#pragma once

#include "support/text.h"

// Looks at the drivers that are registered with the loader, and returns their number. If the loader
// has found fewer `platforms`, each that fails to load adds a line to `notes`. On Windows, where
// drivers are in the registry, it finds none.
size_t vxs_icd_check(size_t platforms, vxs_text *notes);
