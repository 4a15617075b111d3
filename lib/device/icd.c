#include "device/icd.h"

#include "support/icd.h"
#include "support/library.h"

static void count_driver(void *count, const char *origin, const char *library)
{
    (void)origin, (void)library;
    ++*(size_t *)count;
}

static void try_driver(void *notes, const char *origin, const char *library)
{
    vxs_text reason = {0};
    if (!library)
        vxs_text_format(notes, "%s: %s\n", origin, vxs_last_error());
    else if (!vxs_library_open(library, false, &reason))
        vxs_text_format(notes, "%s: its driver cannot be loaded: %s\n", origin,
                        vxs_text_string(&reason));
    vxs_text_free(&reason);
}

size_t vxs_icd_check(size_t platforms, vxs_text *notes)
{
    size_t count = 0;
    vxs_icd_visit(count_driver, &count);
    if (count > platforms)
        vxs_icd_visit(try_driver, notes);
    return count;
}
