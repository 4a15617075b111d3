// A job's program and arguments, from vxs_job_create() to the plan.
#pragma once

#include "job/setup/state.h"

// Loads the program, makes the kernels, and lists the parameters and volumes.
vxs_status vxs_job_load_program(vxs_job *job);

// The program's last pragma with that key, or NULL.
const vxs_pragma_info *vxs_job_pragma(const vxs_job *job, const char *key);

// Reports the last error as a compile error at the pragma's line.
vxs_status vxs_job_blame_pragma(const vxs_pragma_info *pragma);

// Takes the pragmas for volumes as defaults. `file` is as in vxs_function_info.
vxs_status vxs_job_read_pragmas(vxs_job *job, const char *file);

// Refuses the scalars that are read before anything gives them a value.
vxs_status vxs_job_check_scalars(const vxs_job *job);

// Gives zeros to the scalars that have no value yet, because the core plans no kernel with an unset
// argument.
vxs_status vxs_job_bind_placeholders(const vxs_job *job);

// The first reads back the scalars that kernel `which` has computed. The second sets its scalars to
// the job's known values.
vxs_status vxs_job_fetch_values(vxs_job *job, size_t which);
vxs_status vxs_job_pass_values(const vxs_job *job, size_t which);

// The condition that the option `until` selects, which is the program's pragma by default; or NULL.
const char *vxs_job_condition(const vxs_job *job, const char *until);

// Gives the step the job's condition, with the present values of scalars that only `init` has.
vxs_status vxs_job_bind_condition(vxs_job *job);

// Updates `type` and `faces` from the volume's `own` options, or where those are not set from those
// for `all` volumes.
vxs_status vxs_job_apply_options(const job_volume *volume, const job_options *own,
                                 const job_options *all, uint32_t *type, vxs_face faces[6]);

// Parses SIZE or /DIVISOR, and leaves `size->source` alone. An error message starts with `option`.
vxs_status vxs_job_parse_size(const char *option, const char *text, job_size *size);

// The voxels that `size` stands for, once the job has a size.
void vxs_job_resolve_size(const vxs_job *job, const job_size *size, uint32_t voxels[3]);

// Groups the volumes that must have the same size, because some stage pairs their voxels.
void vxs_job_group_volumes(vxs_job *job);

// Chooses the job's size, and each volume's.
vxs_status vxs_job_choose_sizes(vxs_job *job);

// Completes the descriptor and the faces of a volume that has its size.
vxs_status vxs_job_complete_volume(const vxs_job *job, job_volume *volume);

// Warns of each volume that the run reads, but that nothing gives values.
void vxs_job_warn_of_unset_volumes(const vxs_job *job);

// Warns of each input whose geometry differs from the others'.
void vxs_job_check_alignment(const vxs_job *job);

// Creates and binds the volumes, and places them for running `steps` at a time.
vxs_status vxs_job_plan(vxs_job *job, uint32_t steps, vxs_progress_fn progress);

// vxs_kernel_prepare() for one of `kernels`, which also keeps the peak of memory up to date.
vxs_status vxs_job_prepare_kernel(vxs_job *job, size_t which, uint32_t steps);

// Counts what the devices hold now towards that peak.
void vxs_job_note_memory(vxs_job *job);

// Whether any volume has that VXS_PLACEMENT_*.
bool vxs_job_has_placement(const vxs_job *job, uint32_t placement);
