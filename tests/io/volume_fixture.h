// What the file tests with a device share: one context for the whole program, and volumes in it.
#pragma once

#include "fixture.h"

static vxs_context *ctx;

static inline int open_device(void **state)
{
    (void)state;
    return vxs_context_create(NULL, &ctx) == VXS_OK ? 0 : -1;
}

static inline int close_device(void **state)
{
    (void)state;
    vxs_context_destroy(ctx);
    return 0;
}

// `values` may be NULL.
static inline vxs_volume *volume_of(const vxs_volume_desc *desc, const float *values)
{
    vxs_volume *vol;
    assert_ok(vxs_volume_create(ctx, desc, &vol));
    if (values)
        assert_ok(vxs_volume_write(vol, NULL, values));
    return vol;
}
