// Loads .cl files into a context, and loads them again when they have changed.
#pragma once

#include "runtime/context/context.h"
#include "runtime/program/module.h"

vxs_status vxs_load_path_list(vxs_context *ctx, const char *list);

// The device must be idle.
void vxs_unload_all(vxs_context *ctx);
