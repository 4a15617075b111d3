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

/** Creates a context on each rank of `comm`, and joins these contexts. Every rank calls it, and all
 *  get the same status and message. The context communicates over its own duplicate of `comm`. The
 *  caller destroys the context before MPI_Finalize(). `comm` may also come from an MPI 4 session,
 *  without MPI_Init(); then destroy the context before the session ends.
 *
 *  The ranks on one machine are assigned to its devices in turn. Only those devices take part that
 *  match `desc->device` and have the same driver and type as the best match. If no device is
 *  chosen, they must also have its name. A list such as "0,1" is divided among the ranks, so a rank
 *  gets several devices if there are more devices than ranks.
 *  @retval VXS_ERR_IO  MPI failed. */
VXS_API vxs_status vxs_mpi_context_create(MPI_Comm comm, const vxs_context_desc *desc,
                                          vxs_context **out);

#ifdef __cplusplus
}
#endif

#endif
