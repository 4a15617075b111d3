// Finite differences. The stencils have the names of the operations.
#include "ops/core/pass.h"

static vxs_status plan(vxs_op *op)
{
    op->reach = 1;
    return VXS_OK;
}

static vxs_status run(vxs_op *op)
{
    return vxs_op_run(op, &(vxs_op_pass){.file = vxs_cl_derivatives,
                                         .stencil = op->row->info.name,
                                         .in = op->source,
                                         .out = op->result});
}

VXS_OPERATION(laplace, "", "the sum of the second differences", .traits = VXS_OP_LEAVES_RANGE,
              .plan = plan, .run = run);

VXS_OPERATION(gradient, "", "the length of the central differences", .traits = VXS_OP_LEAVES_RANGE,
              .plan = plan, .run = run);
