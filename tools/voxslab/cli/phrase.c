#include "cli/phrase.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(phrase *list, const char *separator, const char *word)
{
    const size_t used = strlen(list->text), room = sizeof list->text - used;
    if ((size_t)snprintf(list->text + used, room, "%s%s", used ? separator : "", word) >= room)
        memcpy(list->text + sizeof list->text - sizeof "...", "...", sizeof "...");
}

void phrase_add(phrase *list, const char *word)
{
    append(list, ", ", word);
}

phrase names_text(const char *const *names)
{
    phrase list = {""};
    for (; *names; names++)
        append(&list, names[1] ? ", " : " or ", *names);
    return list;
}

phrase phrase_of(const char *format, ...)
{
    phrase out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

phrase size_text(const uint32_t size[3])
{
    return phrase_of("%ux%ux%u", size[0], size[1], size[2]);
}

phrase count_text(uint64_t count, const char *noun)
{
    return phrase_of("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

phrase bytes_text(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; bytes >= 1024; bytes /= 1024, unit++)
        amount /= 1024;
    return phrase_of("%.*g %s", amount < 999.5 ? 3 : 4, amount, units[unit]);
}

double without_nan_sign(double number)
{
    return isnan(number) ? fabs(number) : number;
}
