#pragma once

#include "ops/core/operation.h"

// Copies `desc` into `op->options`, and finds the table's row for its name or text.
vxs_status vxs_op_open(vxs_op *op, const vxs_op_desc *desc);
