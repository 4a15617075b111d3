// Opens a context on every rank, or on none.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/local_device.h"
#include "mpi/transport.h"

enum { MESSAGE_BYTES = 16384, MESSAGES_A_RANK = 4, LARGEST_DESC = 4096 };

typedef struct verdict {
    vxs_status status;
    char message[MESSAGE_BYTES];
} verdict;

static void close_link(void *user)
{
    vxs_mpi_link *link = user;
    if (vxs_mpi_is_usable(link))
        MPI_Comm_free(&link->comm);
    free(link->requests);
    free(link);
}

static vxs_status choose_device(MPI_Comm comm, const char *choice, char **out)
{
    MPI_Comm machine;
    int place = 0, count = 1;
    const int code = MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    VXS_TRY(vxs_mpi_check(code, "finding the ranks of this machine"));
    MPI_Comm_rank(machine, &place);
    MPI_Comm_size(machine, &count);
    MPI_Comm_free(&machine);
    return vxs_mpi_local_device(choice, (uint32_t)place, (uint32_t)count, out);
}

// Copies the descriptor to change its device. It may be of any version, and the core reports one
// that is invalid.
static vxs_status open_local(MPI_Comm comm, const vxs_context_desc *desc, vxs_context **out)
{
    union {
        vxs_context_desc desc;
        char bytes[LARGEST_DESC];
    } copy = {.desc.struct_size = sizeof *desc};
    const bool is_sane = !desc || (desc->struct_size >= offsetof(vxs_context_desc, kernel_path) &&
                                   desc->struct_size <= sizeof copy);
    if (desc && is_sane)
        memcpy(&copy, desc, desc->struct_size);
    char *device = NULL;
    vxs_status status = choose_device(comm, copy.desc.device, &device);
    if (device)
        copy.desc.device = device;
    if (status == VXS_OK)
        status = vxs_context_create(is_sane ? &copy.desc : desc, out);
    free(device);
    return status;
}

// Once `*out` is set, the context owns the link and the communicator.
static vxs_status join(MPI_Comm comm, int rank, int count, vxs_context *ctx, vxs_mpi_link **out)
{
    vxs_mpi_link *link = calloc(1, sizeof *link);
    if (!link)
        return vxs_fail_memory();
    link->comm = comm;
    link->is_of_session = !vxs_mpi_is_running();
    // Running out of memory in an exchange would leave the others waiting.
    vxs_status status = vxs_mpi_reserve(link, MESSAGES_A_RANK * (size_t)count);
    if (status == VXS_OK)
        status = vxs_context_join(
            ctx, VXS_RANKS_DESC(.rank = (uint32_t)rank, .count = (uint32_t)count, .user = link,
                                .gather = vxs_mpi_gather, .exchange = vxs_mpi_exchange,
                                .close = close_link));
    if (status == VXS_OK) {
        *out = link;
    } else {
        free(link->requests);
        free(link);
    }
    return status;
}

// Like vxs_context_agree(), but works when some ranks have no context.
static void agree(MPI_Comm comm, int rank, int count, vxs_status status, verdict *out)
{
    const int own[2] = {status == VXS_OK ? count : rank, status != VXS_OK};
    int least[2] = {count, 0};
    int code = MPI_Allreduce(own, least, 2, MPI_INT, MPI_MIN, comm);
    const int teller = least[0], have_all_failed = least[1];
    char prefix[32] = "";
    if (!have_all_failed)
        (void)snprintf(prefix, sizeof prefix, "rank %d: ", teller);
    *out = (verdict){.status = status};
    if (code == MPI_SUCCESS && teller < count) {
        (void)snprintf(out->message, sizeof out->message, "%s%s", prefix, vxs_last_error());
        code = MPI_Bcast(out, sizeof *out, MPI_BYTE, teller, comm);
    }
    if (code != MPI_SUCCESS) {
        out->status = vxs_mpi_check(code, "opening the ranks' contexts");
        (void)snprintf(out->message, sizeof out->message, "%s", vxs_last_error());
    }
}

// Open MPI 5 has sessions, though its MPI_VERSION is 3.
static bool may_be_of_session(MPI_Comm comm)
{
#ifdef MPI_SESSION_NULL
    return comm != MPI_COMM_WORLD && comm != MPI_COMM_SELF;
#else
    (void)comm;
    return false;
#endif
}

static vxs_status duplicate(MPI_Comm comm, MPI_Comm *out)
{
    if (!vxs_mpi_is_running() && !may_be_of_session(comm))
        return vxs_set_last_error(VXS_ERR_INVALID, "MPI is not running; call MPI_Init() first");
    int has_two_groups = 0;
    if (comm != MPI_COMM_NULL)
        MPI_Comm_test_inter(comm, &has_two_groups);
    if (comm == MPI_COMM_NULL || has_two_groups)
        return vxs_set_last_error(
            VXS_ERR_INVALID,
            "ranks need a communicator of one group, not MPI_COMM_NULL or an intercommunicator");
    const int code = MPI_Comm_dup(comm, out);
    if (code == MPI_SUCCESS)
        MPI_Comm_set_errhandler(*out, MPI_ERRORS_RETURN);
    return vxs_mpi_check(code, "duplicating the communicator");
}

vxs_status vxs_mpi_context_create(MPI_Comm comm, const vxs_context_desc *desc, vxs_context **out)
{
    if (out)
        *out = NULL;
    MPI_Comm own = MPI_COMM_NULL;
    VXS_TRY(duplicate(comm, &own));
    int rank = 0, count = 1;
    MPI_Comm_rank(own, &rank);
    MPI_Comm_size(own, &count);

    vxs_context *ctx = NULL;
    vxs_mpi_link *link = NULL;
    vxs_status status = open_local(own, desc, &ctx);
    if (status == VXS_OK && !out)
        status = vxs_set_last_error(VXS_ERR_INVALID, "creating a context needs out");
    if (status == VXS_OK)
        status = join(own, rank, count, ctx, &link);
    verdict shared;
    agree(own, rank, count, status, &shared);
    if (shared.status == VXS_OK && out) {
        *out = ctx;
        return VXS_OK;
    }
    if (link)
        link->is_cut = true;
    else
        MPI_Comm_free(&own);
    vxs_context_destroy(ctx);
    return vxs_set_last_error(shared.status, shared.message);
}
