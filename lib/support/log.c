#include "support/log.h"

#include "support/text.h"

void vxs_log(const vxs_logger *logger, uint32_t level, const char *format, ...)
{
    if (!logger->callback)
        return;
    vxs_text message = {0};
    va_list args;
    va_start(args, format);
    if (logger->path)
        vxs_text_message(&message, logger->path, format, args);
    else
        vxs_text_vformat(&message, format, args);
    va_end(args);
    if (!message.failed)
        logger->callback(logger->user, level, message.data);
    vxs_text_free(&message);
}
