// The text "as:NAME". It is a row of the table, so that it is listed and checked like an operation,
// but only a chain gives it a meaning.
#pragma once

#include "ops/core/operation.h"

#define VXS_NAME_RULE "a letter or _, and then letters, digits or _"

bool vxs_is_volume_name(const char *text);

extern const vxs_operation vxs_as_operation;
