#include "cli/names.h"

#include <voxslab/voxslab.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *const type_names[] = {"float32", "float16", "uint8", "uint16", "int16", NULL};
const char *const storage_names[] = {"auto", "image", "strip", "buffer", NULL};
const char *const boundary_names[] = {"reflect", "nearest", "mirror", "wrap", "constant", NULL};
const char *const placement_names[] = {"whole", "split", "streamed", NULL};
const char *const schedule_choices[] = {"auto", "direct", "vector", "rows", NULL};

const char *schedule_name(uint32_t schedule)
{
    if (schedule == VXS_SCHEDULE_FUSED)
        return "fused";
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

bool names_find(const char *const *names, const char *word, size_t length, uint32_t *index)
{
    for (uint32_t i = 0; names[i]; i++) {
        if (strlen(names[i]) == length && memcmp(names[i], word, length) == 0) {
            *index = i;
            return true;
        }
    }
    return false;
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

phrase size_text(const uint32_t size[3])
{
    phrase out;
    snprintf(out.text, sizeof out.text, "%" PRIu32 "x%" PRIu32 "x%" PRIu32, size[0], size[1],
             size[2]);
    return out;
}

phrase bytes_text(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; bytes >= 1024; bytes /= 1024, unit++)
        amount /= 1024;
    phrase out;
    snprintf(out.text, sizeof out.text, "%.*g %s", amount < 999.5 ? 3 : 4, amount, units[unit]);
    return out;
}
