// In the metadata string, each item is one line with four tab-terminated parts: flags, name, label
// and value.
#include "io/formats/common/metadata.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/common/format.h"

enum { MOST_LISTED = 6, TRAITS = 4 };

// These characters and NUL are written as '%' and their index here.
static const char escaped[] = "%\t\n";
static const char trait_name[] = "source";

// A property of the source file that the metadata string records: its size, channels, frames or
// type. A writer whose own property differs knows that items which need it are out of date.
typedef struct trait {
    unsigned need;
    char text[64];
} trait;

static void list_traits(const vxs_shape *s, const vxs_type_info *type, trait traits[TRAITS])
{
    const unsigned needs[] = {VXS_NEEDS_GRID, VXS_NEEDS_CHANNELS, VXS_NEEDS_FRAMES, VXS_NEEDS_TYPE};
    for (int i = 0; i < TRAITS; i++)
        traits[i].need = needs[i];
    const size_t size = sizeof traits->text;
    (void)snprintf(traits[0].text, size, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, s->nx, s->ny, s->nz);
    (void)snprintf(traits[1].text, size, "%" PRIu64, s->channels);
    (void)snprintf(traits[2].text, size, "%" PRIu64, s->frames);
    (void)snprintf(traits[3].text, size, "%s", type->name);
}

/* Reading ------------------------------------------------------------------------------------- */

static void add_part(vxs_text *text, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        const char *found = strchr(escaped, bytes[i]);
        if (found)
            vxs_text_append(text, (const char[]){'%', (char)('0' + (found - escaped))}, 2);
        else
            vxs_text_append(text, bytes + i, 1);
    }
    vxs_text_add(text, "\t");
}

static void add_line(vxs_text *text, vxs_item item)
{
    vxs_text_format(text, "%u\t", item.flags);
    add_part(text, item.name, strlen(item.name));
    add_part(text, item.label, strlen(item.label));
    add_part(text, item.value, item.size ? item.size : strlen(item.value));
    vxs_text_add(text, "\n");
}

void vxs_metadata_add(vxs_reader *reader, vxs_item item)
{
    vxs_text *text = &reader->metadata;
    const size_t before = text->length;
    add_line(text, item);
    if (text->length > VXS_METADATA_MAX_BYTES) {
        text->data[text->length = before] = '\0';
        reader->has_more_metadata = true;
    }
}

vxs_status vxs_metadata_end(vxs_reader *reader)
{
    vxs_text *text = &reader->metadata;
    if (reader->has_more_metadata)
        add_line(text, (vxs_item){"", "metadata past 16 MiB", .value = ""});
    trait traits[TRAITS];
    list_traits(&reader->shape, reader->type, traits);
    for (int i = 0; text->length && i < TRAITS; i++)
        add_line(text, (vxs_item){trait_name, "", traits[i].need, .value = traits[i].text});
    return text->failed ? vxs_io_no_memory(reader->path) : VXS_OK;
}

/* Writing ------------------------------------------------------------------------------------- */

// Unescapes and terminates the next part in place, and moves `*text` past it.
static bool take_part(char **text, const char **part, size_t *size)
{
    char *from = *text, *to = from;
    for (; *from != '\t'; from++, to++) {
        const bool is_escape = *from == '%';
        if (!*from || *from == '\n' ||
            (is_escape && (from[1] < '0' || from[1] >= '0' + (int)sizeof escaped)))
            return false;
        *to = *(is_escape ? &escaped[*++from - '0'] : from);
    }
    *to = '\0';
    *part = *text;
    *size = (size_t)(to - *text);
    *text = from + 1;
    return true;
}

static bool take_item(char **text, vxs_item *item)
{
    const char *flags, **parts[] = {&flags, &item->name, &item->label, &item->value};
    for (size_t i = 0; i < VXS_LENGTH(parts); i++)
        if (!take_part(text, parts[i], &item->size))
            return false;
    item->flags = (unsigned)strtoul(flags, NULL, 10);
    return *(*text)++ == '\n';
}

static uint64_t notice_changes(const vxs_writer *writer)
{
    trait traits[TRAITS];
    list_traits(&writer->shape, writer->type, traits);
    uint64_t changes = 0;
    for (const vxs_item *item = NULL; (item = vxs_metadata_take(writer, trait_name, item));)
        for (int i = 0; i < TRAITS; i++)
            if (item->flags == traits[i].need && strcmp(item->value, traits[i].text) != 0)
                changes |= traits[i].need;
    return changes;
}

vxs_status vxs_metadata_parse(vxs_writer *writer, const char *text, uint64_t changes)
{
    if (changes & ~(uint64_t)(VXS_CHANGED_QUANTITY | VXS_CHANGED_GRID))
        return vxs_fail_in(VXS_ERR_INVALID, writer->path, "vxs_writer_desc.changes is unknown");
    if (!text)
        return VXS_OK;
    vxs_metadata *m = &writer->metadata;
    size_t lines = 1;
    for (const char *c = text; *c; c++)
        lines += *c == '\n';
    m->text = vxs_string_copy(text);
    m->items = calloc(lines, sizeof *m->items);
    if (!m->text || !m->items)
        return vxs_io_no_memory(writer->path);
    for (char *rest = m->text; *rest; m->count++)
        if (!take_item(&rest, &m->items[m->count]))
            return vxs_fail_in(VXS_ERR_INVALID, writer->path,
                               "vxs_writer_desc.metadata is not from a reader");
    changes |= notice_changes(writer);
    for (size_t i = 0; i < m->count; i++)
        m->items[i].is_stale = (m->items[i].flags & changes) != 0;
    return VXS_OK;
}

void vxs_metadata_free(vxs_metadata *metadata)
{
    free(metadata->text);
    free(metadata->items);
}

vxs_item *vxs_metadata_find(const vxs_writer *writer, const char *name, const vxs_item *after)
{
    const vxs_metadata *m = &writer->metadata;
    for (size_t i = after ? (size_t)(after - m->items) + 1 : 0; i < m->count; i++)
        if (!m->items[i].is_stale && strcmp(m->items[i].name, name) == 0)
            return &m->items[i];
    return NULL;
}

const vxs_item *vxs_metadata_take(const vxs_writer *writer, const char *name, const vxs_item *after)
{
    vxs_item *item = vxs_metadata_find(writer, name, after);
    if (item)
        item->is_taken = true;
    return item;
}

// Warns of the items that were not written, either the stale ones or the others. Many items may
// share a label, which is listed once.
static void list_losses(const vxs_writer *writer, bool is_stale, const char *reason)
{
    const char *labels[MOST_LISTED];
    size_t count = 0;
    vxs_text list = {0};
    bool has_more = false;
    for (size_t i = 0; i < writer->metadata.count; i++) {
        const vxs_item *item = &writer->metadata.items[i];
        bool is_new = !item->is_taken && item->is_stale == is_stale &&
                      !(item->flags & (VXS_IS_MINOR | VXS_IS_ADVICE));
        for (size_t listed = 0; is_new && listed < count; listed++)
            is_new = strcmp(labels[listed], item->label) != 0;
        has_more |= is_new && count == MOST_LISTED;
        if (is_new && !has_more)
            vxs_text_list(&list, labels[count++] = item->label);
    }
    if (count)
        vxs_log(&writer->log, VXS_LOG_WARNING, "drops metadata that %s: %s%s", reason,
                vxs_text_string(&list), has_more ? ", and more" : "");
    vxs_text_free(&list);
}

void vxs_metadata_warn_of_loss(const vxs_writer *writer)
{
    list_losses(writer, true, "may no longer be true");
    list_losses(writer, false, "the format cannot hold");
    for (size_t i = 0; i < writer->metadata.count; i++) {
        const vxs_item *item = &writer->metadata.items[i];
        if ((item->flags & VXS_IS_ADVICE) && !item->is_stale && !item->is_taken)
            vxs_log(&writer->log, VXS_LOG_WARNING, "%s", item->label);
    }
}
