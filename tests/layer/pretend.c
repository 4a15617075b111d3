#include "pretend.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char count_source[] = "stencil count(inout float u) { u += u(1,0,0) < 0.0f ? 2.0f : 1.0f; }";

bool load_layer(void)
{
    put_variable("OPENCL_LAYERS", LAYER_PATH);
    cl_uint count;
    clGetPlatformIDs(0, NULL, &count);
    return layer.record.calls > 0;
}

void skip_without_layer(void **state)
{
    (void)state;
    skip_because("this OpenCL loader reads no layers");
}

int audit(void **state)
{
    const int cleaned = clean_up(state);
    const layer_state found = layer;
    layer = (layer_state){0};
    if (found.record.violation)
        fprintf(stderr, "broken: %s\n", found.record.violation);
    if (found.references)
        fprintf(stderr, "%" PRIu64 " references are left\n", found.references);
    return found.record.violation || found.references ? -1 : cleaned;
}
