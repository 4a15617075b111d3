// ranks.h for the plain tool, which is a single process without MPI.
#include "cli/ranks.h"

rank_info ranks = {.count = 1};

int ranks_run(int (*program)(int argc, char **argv), int argc, char **argv)
{
    return program(argc, argv);
}

vxs_status ranks_open_context(const vxs_context_desc *desc, vxs_context **out)
{
    return vxs_context_create(desc, out);
}

bool ranks_hold_message(bool is_failure, const char *message)
{
    (void)is_failure, (void)message;
    return false;
}
