// What the files that plan, tune and launch a stencil share.
#pragma once

#include "runtime/stage.h"

void vxs_stencil_describe(const vxs_stage *stage, vxs_work *work);

// Brings the stage's public description in line with its pass.
void vxs_stencil_report(vxs_stage *stage);

vxs_status vxs_stencil_build_rest(vxs_kernel *kernel, vxs_stage *stage);

// Times other candidates, if the work so far and to come excuses it, and keeps the fastest.
// Call it just before the stage runs: it sees the real data, and overwrites `out` volumes.
vxs_status vxs_stencil_tune(vxs_kernel *kernel, vxs_stage *stage, vxs_moment moment);

// Takes a candidate of the pass's choice, not yet built.
void vxs_pass_select(const vxs_work *work, size_t candidate, vxs_pass *pass);
vxs_status vxs_pass_build(vxs_kernel *kernel, const vxs_stage *stage, const vxs_work *work,
                          vxs_pass *pass);

typedef enum vxs_purpose {
    VXS_FOR_REAL,
    VXS_FOR_REHEARSAL, // Covers no slices.
    VXS_FOR_TIMING,    // Leaves `inout` volumes as they are, and writes their second copies.
} vxs_purpose;

vxs_status vxs_pass_launch(vxs_kernel *kernel, vxs_stage *stage, const vxs_pass *pass,
                           vxs_moment moment, vxs_purpose purpose);

// The same in halves, for a pass that is made of several ranges. It is `counted` in one of them.
vxs_status vxs_pass_launch_range(vxs_kernel *kernel, vxs_stage *stage, const vxs_pass *pass,
                                 vxs_moment moment, vxs_range slices, bool counted);
void vxs_pass_swap_copies(const vxs_stage *stage, const vxs_pass *pass);

// The pass to launch next when so many runs are left, built if need be.
vxs_status vxs_stencil_next_pass(vxs_kernel *kernel, vxs_stage *stage, uint64_t runs,
                                 const vxs_pass **out);

vxs_moment vxs_moment_after(const vxs_stage *stage, vxs_moment moment, uint64_t runs);
