// A process that runs alone.
#include "cli/ranks.h"

#include "cli/report.h"

bool ranks_is_first(void)
{
    return true;
}

uint32_t ranks_count(void)
{
    return 1;
}

vxs_status ranks_open_context(const vxs_context_desc *desc, vxs_context **out)
{
    return vxs_context_create(desc, out);
}

void ranks_close_context(vxs_context *ctx)
{
    vxs_context_destroy(ctx);
}

bool ranks_offer_all_commands(void)
{
    return true;
}

int ranks_start(void)
{
    return EXIT_DONE;
}

int ranks_finish(int status)
{
    return status;
}

bool ranks_hold_failure(const char *message)
{
    (void)message;
    return false;
}

bool ranks_hold_warning(const char *message)
{
    (void)message;
    return false;
}
