/** Shares volumes among the ranks of an MPI communicator. Link with voxslab-mpi.
 *
 *      MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
 *      vxs_mpi_context_create(MPI_COMM_WORLD, VXS_CONTEXT_DESC(.kernel_path = "heat.cl"), &ctx);
 *      ... the same calls on every rank, as voxslab/ranks.h describes ...
 *      vxs_context_destroy(ctx);
 *      MPI_Finalize();
 *
 *  MPI is called only by the threads that use the context. */
#ifndef VOXSLAB_MPI_H
#define VOXSLAB_MPI_H

/* The C++ bindings, which MPI 3 removed, would need a further library. */
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <voxslab/ranks.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Creates a context on each rank of `comm`, and joins them. All ranks call it, and all get the
 *  same status and message. The context talks over its own duplicate of `comm`.
 *  That may come from a session of MPI 4, without MPI_Init(). Destroy the context before the
 *  session ends.
 *
 *  The ranks of one machine take turns over the devices that match `desc->device` and have the
 *  driver and type of the best match; with no choice, also its name. A list such as "0,1" is dealt
 *  out to them, so a rank gets several devices if there are more of those than ranks.
 *  @retval VXS_ERR_IO  MPI failed. */
VXS_API vxs_status vxs_mpi_context_create(MPI_Comm comm, const vxs_context_desc *desc,
                                          vxs_context **out);

#ifdef __cplusplus
}
#endif

#endif
