#include "files.h"
#include "report.h"

int input_open(job_volume *volume, uint32_t channels, const common_options *common)
{
    const vxs_reader_desc *desc =
        VXS_READER_DESC(.channels = channels, .log = options_context_desc(common).log);
    if (vxs_reader_open(volume->path, desc, &volume->reader) != VXS_OK)
        return fail_library();
    volume->file = vxs_reader_describe(volume->reader);
    return EXIT_DONE;
}

int input_load(const job_volume *volume)
{
    if (vxs_reader_seek(volume->reader, volume->frame, 0) != VXS_OK ||
        vxs_reader_load(volume->reader, volume->volume) != VXS_OK ||
        vxs_reader_verify(volume->reader) != VXS_OK)
        return fail_library();
    return EXIT_DONE;
}

void input_close(job_volume *volume)
{
    vxs_reader_destroy(volume->reader);
}
