// Finds the devices of every driver, and picks one.
#pragma once

#include "device/facts.h"

// Moves the facts of the device that `choice` selects to `*out`, without image formats.
vxs_status vxs_device_choose(const char *choice, vxs_facts *out);
