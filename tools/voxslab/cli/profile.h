/** Shows what each stencil and kernel of a context has cost. */
#ifndef VOXSLAB_TOOL_PROFILE_H
#define VOXSLAB_TOOL_PROFILE_H

#include "cli/json.h"

#include <voxslab/voxslab.h>

/** A table on stdout, or the key profile. */
void profile_print(vxs_context *ctx);
void profile_json(json_writer *json, vxs_context *ctx);

#endif
