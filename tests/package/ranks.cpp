#include <voxslab/mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    vxs_context *ctx;
    const vxs_status status = vxs_mpi_context_create(MPI_COMM_WORLD, NULL, &ctx);
    vxs_context_destroy(ctx);
    MPI_Finalize();
    return status;
}
