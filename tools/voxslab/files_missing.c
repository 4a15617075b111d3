// For a build without the file add-on.
#include "filter.h"

int filter_file(const filter_options *options, filter_plan *plan)
{
    (void)plan;
    return fail_without_files(options->in);
}
