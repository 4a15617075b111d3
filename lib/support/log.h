// Messages for the host's log callback.
#pragma once

#include "support/error.h"

typedef struct vxs_logger {
    vxs_log_fn callback; // May be NULL.
    void *user;
} vxs_logger;

void vxs_log(const vxs_logger *logger, uint32_t level, const char *format, ...) VXS_PRINTF(3, 4);
