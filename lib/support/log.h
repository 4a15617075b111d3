// Messages for the host's log callback.
#pragma once

#include "support/error.h"

typedef struct vxs_logger {
    vxs_log_fn callback; // May be NULL.
    void *user;
    const char *path; // If set, each message starts with it; see vxs_text_message().
} vxs_logger;

// Avoid %f and %g, which follow the locale.
void vxs_log(const vxs_logger *logger, uint32_t level, const char *format, ...) VXS_PRINTF(3, 4);
