#include "support/error.h"

#include "support/text.h"

static void keep(vxs_text *message)
{
    vxs_set_last_error(VXS_OK, message->failed ? "out of host memory" : message->data);
    vxs_text_free(message);
}

void vxs_error_format(const char *format, ...)
{
    vxs_text message = {0};
    va_list args;
    va_start(args, format);
    vxs_text_vformat(&message, format, args);
    va_end(args);
    keep(&message);
}

void vxs_error_format_in(const char *path, const char *format, ...)
{
    vxs_text message = {0};
    va_list args;
    va_start(args, format);
    vxs_text_message(&message, path, format, args);
    va_end(args);
    keep(&message);
}
