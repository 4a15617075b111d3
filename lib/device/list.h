// Finds the devices of every driver, and picks one.
#pragma once

#include "device/facts.h"
#include "support/log.h"

// Of the devices that match `choice`, takes the best that opens, and warns of better ones that do
// not. The caller owns its facts, which lack the image formats, and its context.
vxs_status vxs_device_choose(const char *choice, const vxs_logger *logger, vxs_facts *out,
                             cl_context *context);
