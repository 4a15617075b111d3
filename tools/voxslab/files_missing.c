// files.h for a build without the file add-on: every file is refused with the reason.
#include "checkpoint.h"
#include "cli/report.h"
#include "files.h"
#include "filter.h"

static int refuse(const char *path)
{
    return fail("%s: this voxslab was built without files; install the development packages of "
                "zlib and libpng, and build it with -Dio=enabled",
                path);
}

bool input_has_header(const char *path)
{
    (void)path;
    return true;
}

bool input_may_have_pages(const char *path)
{
    (void)path;
    return false;
}

int input_open(job_volume *volume, const input_options *options, const common_options *common)
{
    (void)options;
    (void)common;
    return refuse(volume->path);
}

int input_pick_channel(job_volume *volume, uint32_t channel)
{
    (void)channel;
    return refuse(volume->path);
}

int input_load(const job_volume *volume)
{
    return refuse(volume->path);
}

void input_close(job_volume *volume)
{
    (void)volume;
}

int outputs_create(const job *work, const output_options *options, output_set **out)
{
    (void)work;
    *out = NULL;
    return options->paths.count ? refuse(options->paths.items[0].value) : EXIT_DONE;
}

void outputs_destroy(output_set *outputs)
{
    (void)outputs;
}

int outputs_write(output_set *outputs)
{
    (void)outputs;
    return refuse("--out");
}

int outputs_begin_step(output_set *outputs, uint32_t step)
{
    (void)step;
    return outputs_write(outputs);
}

int checkpoint_open(const checkpoint_options *options, job_options *run, output_options *written,
                    checkpoint **out)
{
    (void)run;
    (void)written;
    *out = NULL;
    return refuse(options->folder);
}

void checkpoint_close(checkpoint *cp)
{
    (void)cp;
}

int checkpoint_open_job(checkpoint *cp, job *work, const job_options *options,
                        const common_options *common)
{
    (void)work;
    (void)options;
    (void)common;
    return checkpoint_start(cp, NULL);
}

int checkpoint_start(checkpoint *cp, output_set *outputs)
{
    (void)cp;
    (void)outputs;
    return refuse("--checkpoint");
}

bool checkpoint_is_wanted(const checkpoint *cp)
{
    (void)cp;
    return false;
}

int checkpoint_pause(checkpoint *cp, uint32_t step, bool is_last)
{
    (void)step;
    (void)is_last;
    return checkpoint_start(cp, NULL);
}

checkpoint_tally checkpoint_count(const checkpoint *cp)
{
    (void)cp;
    return (checkpoint_tally){0};
}

int filter_file(const filter_options *options, filter_plan *plan)
{
    (void)plan;
    return refuse(options->in);
}
