#pragma once

#include "ops/core/operation.h"

// Sets the options, and the row that they name.
vxs_status vxs_op_open(vxs_op *op, const vxs_op_desc *desc);
