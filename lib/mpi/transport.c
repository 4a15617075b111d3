#include "mpi/transport.h"

#include <stdlib.h>

#include "support/os.h"

enum { PIECE_BYTES = 1 << 30 }; // MPI counts in int.

static const double eager_seconds = 100e-6;
enum { NAP_MICROSECONDS = 20 };

vxs_status vxs_mpi_check(int code, const char *action)
{
    if (code == MPI_SUCCESS)
        return VXS_OK;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, cause, &length);
    return vxs_fail(VXS_ERR_IO, "MPI failed in %s: %s", action, cause);
}

bool vxs_mpi_is_running(void)
{
    int has_begun = 0, has_ended = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    return has_begun && !has_ended;
}

vxs_status vxs_mpi_reserve(vxs_mpi_link *link, size_t messages)
{
    if (messages <= link->capacity)
        return VXS_OK;
    MPI_Request *requests = realloc(link->requests, messages * sizeof(MPI_Request));
    if (!requests)
        return vxs_fail_memory();
    link->requests = requests;
    link->capacity = messages;
    return VXS_OK;
}

// MPI_Wait() spins, on a core that a CPU device or another rank could use. Sleep only while waiting
// for a slower rank, because a transfer makes progress only inside calls to MPI.
static int await(MPI_Request *request, bool may_nap, MPI_Status *status)
{
    const double start = MPI_Wtime();
    for (int is_done = 0;;) {
        const int code = MPI_Test(request, &is_done, status);
        if (code != MPI_SUCCESS || is_done)
            return code;
        if (MPI_Wtime() - start < eager_seconds)
            continue;
        if (may_nap)
            vxs_thread_sleep(NAP_MICROSECONDS);
        else
            vxs_thread_yield();
    }
}

// The analyser does not know that MPI_Test() ends a request.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
vxs_status vxs_mpi_gather(void *user, const void *own, void *all, size_t bytes)
{
    const vxs_mpi_link *link = user;
    if (link->is_cut || !vxs_mpi_is_usable(link))
        return vxs_set_last_error(VXS_ERR_INVALID,
                                  "MPI has ended; destroy the context before MPI_Finalize()");
    MPI_Request request;
    int code =
        MPI_Iallgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, link->comm, &request);
    if (code == MPI_SUCCESS)
        code = await(&request, true, MPI_STATUS_IGNORE);
    return vxs_mpi_check(code, "waiting for the other ranks");
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static int piece_bytes(const vxs_message *message, uint64_t offset)
{
    const uint64_t left = message->bytes > offset ? message->bytes - offset : 0;
    return left < PIECE_BYTES ? (int)left : PIECE_BYTES;
}

static vxs_status begin_piece(MPI_Comm comm, const vxs_message *message, uint64_t offset,
                              MPI_Request *request)
{
    const int bytes = piece_bytes(message, offset), rank = (int)message->rank;
    *request = MPI_REQUEST_NULL;
    if (bytes == 0)
        return VXS_OK;
    char *data = (char *)message->data + offset;
    return vxs_mpi_check(message->is_incoming
                             ? MPI_Irecv(data, bytes, MPI_BYTE, rank, 0, comm, request)
                             : MPI_Isend(data, bytes, MPI_BYTE, rank, 0, comm, request),
                         "starting a transfer");
}

static vxs_status finish_piece(const vxs_message *message, uint64_t offset, MPI_Request *request)
{
    if (*request == MPI_REQUEST_NULL)
        return VXS_OK;
    MPI_Status status;
    int code = await(request, false, &status), bytes = piece_bytes(message, offset);
    if (code == MPI_SUCCESS && message->is_incoming)
        code = MPI_Get_count(&status, MPI_BYTE, &bytes);
    if (code == MPI_SUCCESS && bytes != piece_bytes(message, offset))
        return vxs_set_last_error(VXS_ERR_INVALID, "another rank sent too little; all ranks must "
                                                   "make the same calls on the same volumes");
    return vxs_mpi_check(code, "a transfer");
}

static vxs_status first_failure(vxs_status earlier, vxs_status later)
{
    return earlier == VXS_OK ? later : earlier;
}

// Moves one piece of every message at a time. It continues after a failure, because the other ranks
// are waiting.
vxs_status vxs_mpi_exchange(void *user, const vxs_message *messages, size_t count)
{
    vxs_mpi_link *link = user;
    VXS_TRY(vxs_mpi_reserve(link, count));
    vxs_status status = VXS_OK;
    uint64_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = messages[i].bytes > longest ? messages[i].bytes : longest;
    for (uint64_t offset = 0; offset < longest; offset += PIECE_BYTES) {
        for (size_t i = 0; i < count; i++)
            status = first_failure(
                status, begin_piece(link->comm, &messages[i], offset, &link->requests[i]));
        for (size_t i = 0; i < count; i++)
            status = first_failure(status, finish_piece(&messages[i], offset, &link->requests[i]));
    }
    return status;
}
