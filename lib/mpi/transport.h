// The callbacks of vxs_ranks_desc, over a communicator.
#pragma once

#include <stdbool.h>

#include <voxslab/mpi.h>

#include "support/error.h"

typedef struct vxs_mpi_link {
    MPI_Comm comm;
    MPI_Request *requests;
    size_t capacity;
    bool is_of_session; // It is of an MPI session, so only the caller knows when MPI ends.
    bool is_cut;        // Opening has failed, so the other ranks are no longer listening.
} vxs_mpi_link;

vxs_status vxs_mpi_check(int code, const char *action);

// Between MPI_Init() and MPI_Finalize(). A session's communicators work outside that too.
bool vxs_mpi_is_running(void);

static inline bool vxs_mpi_is_usable(const vxs_mpi_link *link)
{
    return link->is_of_session || vxs_mpi_is_running();
}

// Makes room for exchanges of that many messages.
vxs_status vxs_mpi_reserve(vxs_mpi_link *link, size_t messages);

vxs_status vxs_mpi_gather(void *user, const void *own, void *all, size_t bytes);
vxs_status vxs_mpi_exchange(void *user, const vxs_message *messages, size_t count);
