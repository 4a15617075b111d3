/** The processes that share a run: one in voxslab (ranks.c), and those that mpirun starts in
 *  voxslab-mpi (ranks_mpi.c). All run the same code, and what the first prints is shown. */
#pragma once

#include <voxslab/ranks.h>

#include <stdbool.h>

typedef struct rank_info {
    int own, count; /**< Rank 0 prints and writes files. */
    bool is_mpi;    /**< Then run is the only command. */
} rank_info;
extern rank_info ranks;

/** Calls `program` on every rank, reports the messages that were held, and gives the exit status.
 */
int ranks_run(int (*program)(int argc, char **argv), int argc, char **argv);

/** Stands for vxs_context_create(). A failure must be reported before the context is destroyed. */
vxs_status ranks_open_context(const vxs_context_desc *desc, vxs_context **out);

/** Offers a failure or warning to the ranks, which print each message only once. Returns true if
 *  they took it, and the caller must then not print it. */
bool ranks_hold_message(bool is_failure, const char *message);
