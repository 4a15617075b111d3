// For the targets that open files.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include <voxslab/voxslab.h>

static inline void require(int holds, const char *promise)
{
    if (!holds) {
        fprintf(stderr, "broken: %s\n%s\n", promise, vxs_last_error());
        abort();
    }
}
