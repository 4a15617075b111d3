#include "cli/names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const storage_names[] = {"auto", "image", "strip", "buffer", NULL};
const char *const placement_names[] = {"whole", "split", "streamed", NULL};
const char *const schedule_choices[] = {"auto", "direct", "vector", "rows", NULL};
const char *const page_names[] = {"auto", "slices", "frames", "channels", NULL};
const char *const endian_names[] = {"little", "big", NULL};
const char *const encoding_names[] = {"auto", "raw", "compressed", "text", NULL};

const char *const *type_choices(void)
{
    static const char *names[32];
    for (size_t i = 0; i + 1 < VXS_LENGTH(names) && vxs_type_at(i); i++)
        names[i] = vxs_type_at(i)->name;
    return names;
}

const char *schedule_name(uint32_t schedule)
{
    if (schedule == VXS_SCHEDULE_FUSED)
        return "fused";
    if (schedule == VXS_SCHEDULE_ONCE)
        return "once";
    return schedule <= VXS_SCHEDULE_ROWS ? schedule_choices[schedule] : "plain";
}

const char *layout_name(uint32_t layout)
{
    return layout == VXS_LAYOUT_STRIP ? "strip" : layout == VXS_LAYOUT_TILED ? "tiled" : "buffer";
}

const char *device_type_name(uint32_t type)
{
    return type == VXS_DEVICE_GPU ? "gpu" : type == VXS_DEVICE_CPU ? "cpu" : "other";
}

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
