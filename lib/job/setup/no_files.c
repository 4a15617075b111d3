// files.h for a build without voxslab-io. Every file is refused where it is named, so the other
// calls have nothing to do.
#include "job/setup/files.h"

static vxs_status refuse(const char *path)
{
    return vxs_fail(VXS_ERR_UNSUPPORTED,
                    "%s: this voxslab was built without files; install the development packages "
                    "of zlib and libpng, and build it with -Dio=enabled",
                    path ? path : "a file");
}

// clang-format off
vxs_status vxs_job_input_open(const vxs_job *job, job_volume *volume, const vxs_file_info **file)
{ (void)job, (void)file; return refuse(volume->input.path); }
vxs_status vxs_job_add_output(vxs_job *job, const char *name, const char *path,
                              const vxs_job_output_desc *desc)
{ (void)job, (void)name, (void)desc; return refuse(path); }
vxs_status vxs_job_add_points(vxs_job *job, const char *name, const vxs_job_points_desc *desc)
{ (void)job, (void)name; return refuse(desc ? desc->points : NULL); }
vxs_status vxs_job_load_table(vxs_job *job, const char *name, const char *path)
{ (void)job, (void)name; return refuse(path); }
vxs_status vxs_checkpoint_read_header(const char *folder, vxs_checkpoint_header *header)
{ (void)header; return refuse(folder); }
vxs_status vxs_job_checkpoint_open(vxs_job *job)
{ return job->desc.checkpoint ? refuse(job->desc.checkpoint) : VXS_OK; }

vxs_status vxs_job_input_load(const job_volume *volume) { (void)volume; return VXS_OK; }
void vxs_job_input_close(job_volume *volume) { (void)volume; }
vxs_status vxs_job_points_check(vxs_job *job) { (void)job; return VXS_OK; }
vxs_status vxs_job_points_attach(vxs_job *job) { (void)job; return VXS_OK; }
void vxs_job_points_close(vxs_job *job) { (void)job; }
vxs_status vxs_job_traces_check(const vxs_job *job) { (void)job; return VXS_OK; }
vxs_status vxs_job_traces_write(const vxs_job *job) { (void)job; return VXS_OK; }
vxs_status vxs_job_outputs_check(vxs_job *job) { (void)job; return VXS_OK; }
vxs_status vxs_job_outputs_write(vxs_job *job) { (void)job; return VXS_OK; }
vxs_status vxs_job_series_begin(vxs_job *job) { (void)job; return VXS_OK; }
vxs_status vxs_job_series_wait(vxs_job *job, vxs_status status) { (void)job; return status; }
vxs_status vxs_job_series_end(vxs_job *job, vxs_status status) { (void)job; return status; }
void vxs_job_checkpoint_close(vxs_job *job) { (void)job; }
vxs_status vxs_job_checkpoint_restore(vxs_job *job) { (void)job; return VXS_OK; }
vxs_status vxs_job_checkpoint_check(const vxs_job *job) { (void)job; return VXS_OK; }
vxs_status vxs_job_checkpoint_load(vxs_job *job) { (void)job; return VXS_OK; }
vxs_status vxs_job_checkpoint_save(vxs_job *job) { (void)job; return VXS_OK; }
// clang-format on
