#include "notes.h"

#include <stdio.h>
#include <string.h>

static char notes[1 << 16];

static void keep_note(void *user, uint32_t level, const char *message)
{
    (void)user;
    const size_t used = strlen(notes);
    if (level != VXS_LOG_DEBUG)
        snprintf(notes + used, sizeof notes - used, "%s\n", message);
}

vxs_context *open_with_notes(const vxs_context_desc *desc)
{
    vxs_context_desc logged = *desc;
    logged.log = keep_note;
    notes[0] = '\0';
    return open_context(&logged);
}

const char *note_after(const char *part)
{
    static char rest[512];
    const char *found = strstr(notes, part);
    if (!found)
        return NULL;
    found += strlen(part);
    snprintf(rest, sizeof rest, "%.*s", (int)strcspn(found, "\n"), found);
    return rest;
}
