/** The processes that share a run: one in voxslab (ranks.c), and those that mpirun starts in
 *  voxslab-mpi (ranks_mpi.c). All run the same code, and what the first prints is shown. */
#pragma once

#include <voxslab/ranks.h>

#include <stdbool.h>

/** Whether this is the rank that prints and writes files. */
bool ranks_is_first(void);
uint32_t ranks_count(void);

/** Stand for vxs_context_create() and vxs_context_destroy(). */
vxs_status ranks_open_context(const vxs_context_desc *desc, vxs_context **out);
void ranks_close_context(vxs_context *ctx);

/* For main.c and report.c. */

/** Whether commands other than run are available. */
bool ranks_offer_all_commands(void);

/** Both give an exit status. The second reports the failure and the warnings that were held. */
int ranks_start(void);
int ranks_finish(int status);

/** True if the message is not to be printed now, since the ranks will choose what is. */
bool ranks_hold_failure(const char *message);
bool ranks_hold_warning(const char *message);
