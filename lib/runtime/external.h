// Imported memory, whose handles may outlive their context.
#pragma once

#include "runtime/context/context.h"

// Lets go of the context's imported memory, and leaves the handles to their owners.
void vxs_externals_detach(vxs_context *ctx);
