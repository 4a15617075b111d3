// Reads the files that fill volumes.
#include <string.h>

#include "job/setup/files.h"

vxs_status vxs_job_input_open(const vxs_job *job, job_volume *volume, const vxs_file_info **file)
{
    const vxs_param_info *param = volume->param;
    const char *format = vxs_path_format(volume->input.path);
    const bool claims_last_axis =
        param->is_array && param->components > 1 && format && strcmp(format, "npy") == 0;
    // No limit on the size here: planning the volumes decides what fits.
    const vxs_reader_desc *desc =
        VXS_READER_DESC(.channels = claims_last_axis ? param->components : 0,
                        .max_bytes = UINT64_MAX, .log = job->logger.callback,
                        .log_user = job->logger.user);
    if (!volume->reader)
        VXS_TRY(
            vxs_job_blame(vxs_reader_open(volume->input.path, desc, &volume->reader), VXS_ERR_IO));
    *file = vxs_reader_describe(volume->reader);
    return VXS_OK;
}

vxs_status vxs_job_input_load(const job_volume *volume)
{
    VXS_TRY(vxs_reader_seek(volume->reader, volume->input.frame, 0));
    VXS_TRY(vxs_reader_load(volume->reader, volume->volume));
    return vxs_reader_verify(volume->reader);
}

void vxs_job_input_close(job_volume *volume)
{
    vxs_reader_destroy(volume->reader);
    volume->reader = NULL;
}
