// Imported memory, whose handles may outlive their context.
#pragma once

#include "runtime/context/context.h"

// Releases the context's imported memory. The handles stay valid until their owners destroy them.
void vxs_externals_detach(vxs_context *ctx);
