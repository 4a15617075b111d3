// Explanations go to stderr, because cmocka's own output must stay valid TAP.
#include "common.h"

#include <string.h>

void check_status(vxs_status got, vxs_status want, const char *file, int line)
{
    if (got != want && got != VXS_OK)
        fprintf(stderr, "%s:%d: %s\n", file, line, vxs_last_error());
    _assert_int_equal(got, want, file, line);
}

void check_message(const char *part, const char *file, int line)
{
    const bool found = strstr(vxs_last_error(), part) != NULL;
    if (!found)
        fprintf(stderr, "%s:%d: no \"%s\" in: %s\n", file, line, part, vxs_last_error());
    _assert_true(found, "the message has the expected text", file, line);
}
