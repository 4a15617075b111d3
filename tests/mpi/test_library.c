// One case of voxslab/mpi.h, which test_mpi.py starts on several ranks: test_library CASE [ARG...]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <voxslab/ops.h>

#include "mpi/transport.h"

// cmocka's way out of a failed test would leave the other ranks waiting.
#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s is false (%s)\n", line, text, vxs_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

static bool error_starts(const char *text)
{
    return strncmp(vxs_last_error(), text, strlen(text)) == 0;
}

enum { NX = 5, NY = 4, NZ = 7, SLICE = NX * NY, VOXELS = SLICE * NZ, STEPS = 3 };

static void rotate_and_sum(vxs_context *ctx, int offset)
{
    float values[VOXELS], got[VOXELS];
    for (int i = 0; i < VOXELS; i++)
        values[i] = (float)(i + offset);
    vxs_volume *vol;
    vxs_kernel *kernel;
    vxs_summary summary;
    CHECK(!vxs_context_load_source(ctx, "up", "stencil up(inout float u) { u = u(0,0,1); }"));
    CHECK(!vxs_volume_create(
        ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .boundary[2] = VXS_BOUNDARY_WRAP),
        &vol));
    CHECK(!vxs_kernel_create(ctx, "up", &kernel) && !vxs_kernel_set_volume(kernel, "u", vol));
    CHECK(!vxs_volume_write(vol, NULL, values) && !vxs_kernel_run(kernel, STEPS));
    CHECK(!vxs_volume_read(vol, NULL, got) && !vxs_op_summarise(vol, 0, &summary));
    for (int i = 0; i < VOXELS; i++)
        CHECK(got[i] == values[(i + STEPS * SLICE) % VOXELS]);
    CHECK(summary.sum == VOXELS * ((VOXELS - 1) / 2.0 + offset));
}

// Ranks 0 to 2, in reverse, share one volume, while the rest share another.
static void groups(int rank)
{
    MPI_Comm group;
    int own, count, received = 0;
    MPI_Comm_split(MPI_COMM_WORLD, rank < 3, -rank, &group);
    MPI_Comm_rank(group, &own);
    MPI_Comm_size(group, &count);
    MPI_Request waiting; // It must not catch a halo.
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, group, &waiting);

    vxs_context *ctx;
    uint32_t ranks;
    CHECK(!vxs_mpi_context_create(group, NULL, &ctx));
    CHECK(vxs_context_rank(ctx, &ranks) == (uint32_t)own && ranks == (uint32_t)count);
    rotate_and_sum(ctx, 1000 * count);
    vxs_context_destroy(ctx);

    MPI_Send(&count, 1, MPI_INT, own, 0, group);
    MPI_Wait(&waiting, MPI_STATUS_IGNORE);
    CHECK(received == count);
    MPI_Comm_free(&group);
}

// Needs two ranks. Returns a context for the caller to keep until MPI has been finalised.
static vxs_context *refusals(int rank)
{
    vxs_context *ctx;
    MPI_Comm all = MPI_COMM_WORLD;
    CHECK(vxs_mpi_context_create(MPI_COMM_NULL, NULL, &ctx) == VXS_ERR_INVALID && !ctx);
    CHECK(vxs_mpi_context_create(all, VXS_CONTEXT_DESC(.device = rank ? "abacus" : NULL), &ctx) ==
          VXS_ERR_NOT_FOUND);
    CHECK(!ctx && error_starts("rank 1: no device matches 'abacus'"));
    CHECK(vxs_mpi_context_create(all, VXS_CONTEXT_DESC(.device = "0,"), &ctx) == VXS_ERR_INVALID);
    CHECK(!ctx && error_starts("the list of devices has an empty place"));
    CHECK(vxs_mpi_context_create(all, VXS_CONTEXT_DESC(.keep_whole = rank == 0), &ctx) ==
          VXS_ERR_INVALID);
    CHECK(!ctx && error_starts("rank 0: ranks split every volume"));
    CHECK(vxs_mpi_context_create(all, &(vxs_context_desc){0}, &ctx) == VXS_ERR_INVALID);
    CHECK(vxs_mpi_context_create(all, NULL, rank ? NULL : &ctx) == VXS_ERR_INVALID);
    CHECK(!vxs_mpi_context_create(all, NULL, &ctx));
    return ctx;
}

// Each argument is CHOICE/INDICES/INDICES...: the devices that each rank must get for that choice.
static void devices(int rank, char **arguments)
{
    for (; *arguments; arguments++) {
        char *wanted = strchr(*arguments, '/'), got[8] = "";
        CHECK(wanted != NULL);
        *wanted++ = '\0';
        for (int i = 0; i < rank; i++)
            wanted += strcspn(wanted, "/") + 1;
        wanted[strcspn(wanted, "/")] = '\0';

        vxs_context *ctx;
        vxs_volume *vol;
        const vxs_slab_info *slab;
        CHECK(
            !vxs_mpi_context_create(MPI_COMM_WORLD, VXS_CONTEXT_DESC(.device = *arguments), &ctx));
        CHECK(!vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 8, .ny = 8, .nz = 64), &vol));
        for (size_t i = 0; i + 1 < sizeof got && (slab = vxs_volume_slab(vol, i)); i++)
            got[i] = (char)('0' + slab->device->index);
        printf("rank %d, choice '%s': devices %s\n", rank, *arguments, got);
        CHECK(strcmp(got, wanted) == 0);
        vxs_context_destroy(ctx);
    }
}

// Needs two ranks. Sends more than INT_MAX bytes, and then a short message that must not overtake
// them.
static void long_message(int rank)
{
    enum { STRIDE = 999983 };
    const uint64_t bytes = (UINT64_C(1) << 31) + 5;
    unsigned char *data = calloc(bytes, 1), after = rank ? 0 : 77;
    CHECK(data != NULL);
    for (uint64_t i = (bytes - 1) % STRIDE; rank == 0 && i < bytes; i += STRIDE)
        data[i] = (unsigned char)(i % 251 + 1);
    vxs_mpi_link link = {.comm = MPI_COMM_WORLD};
    const vxs_message messages[] = {{data, bytes, !rank, rank}, {&after, 1, !rank, rank}};
    CHECK(!vxs_mpi_exchange(&link, messages, 2) && after == 77);
    for (uint64_t i = (bytes - 1) % STRIDE; i < bytes; i += STRIDE)
        CHECK(data[i] == i % 251 + 1 && data[i - 1] == 0);

    MPI_Comm_set_errhandler(link.comm, MPI_ERRORS_RETURN);
    CHECK(vxs_mpi_exchange(&link, &(vxs_message){data, 8 + rank, !rank, rank}, 1) ==
          (rank ? VXS_ERR_INVALID : VXS_OK));
    CHECK(vxs_mpi_exchange(&link, &(vxs_message){data, 8 - rank, !rank, rank}, 1) ==
          (rank ? VXS_ERR_IO : VXS_OK));
    free(link.requests);
    free(data);
}

// Without MPI_Init(). Returns the exit status.
static int session(void)
{
#ifdef MPI_SESSION_NULL
    MPI_Session own;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &own);
    MPI_Group_from_session_pset(own, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "voxslab", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    vxs_context *ctx;
    uint32_t ranks;
    CHECK(!vxs_mpi_context_create(comm, NULL, &ctx));
    CHECK(vxs_context_rank(ctx, &ranks) < 2 && ranks == 2);
    rotate_and_sum(ctx, 0);
    vxs_context_destroy(ctx);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&own) != MPI_SUCCESS;
#else
    puts("no sessions");
    return 0;
#endif
}

int main(int argc, char **argv)
{
    vxs_context *ctx = NULL;
    if (argc < 2 || vxs_mpi_context_create(MPI_COMM_WORLD, NULL, &ctx) != VXS_ERR_INVALID)
        return 1;
    if (strcmp(argv[1], "session") == 0)
        return session();
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "groups") == 0)
        groups(rank);
    else if (strcmp(argv[1], "refusals") == 0)
        ctx = refusals(rank);
    else if (strcmp(argv[1], "devices") == 0)
        devices(rank, argv + 2);
    else if (strcmp(argv[1], "long") == 0)
        long_message(rank);
    else
        CHECK(!"a known case");
    MPI_Finalize();
    vxs_context_destroy(ctx);
    return 0;
}
