#include "lang/emit/template.h"

#include <string.h>

static const char each_line[] = "#pragma vxs each ";
static const char end_line[] = "#pragma vxs end\n";

static void write_member(const char *text, const char *end, int number, vxs_text *out)
{
    for (const char *mark; (mark = memchr(text, '$', (size_t)(end - text))); text = mark + 1)
        vxs_text_format(out, "%.*s%d", (int)(mark - text), text, number);
    vxs_text_append(out, text, (size_t)(end - text));
}

static const vxs_template_group *find_group(const char *name, size_t length,
                                            const vxs_template_group *groups, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(groups[i].name) == length && memcmp(groups[i].name, name, length) == 0)
            return &groups[i];
    return NULL;
}

void vxs_template_expand(const char *template, const vxs_template_group *groups, size_t group_count,
                         vxs_text *out)
{
    for (const char *each; (each = strstr(template, each_line));) {
        vxs_text_append(out, template, (size_t)(each - template));
        const char *name = each + strlen(each_line), *end = strstr(name, end_line);
        const size_t name_length = strcspn(name, "\n");
        const vxs_template_group *group = find_group(name, name_length, groups, group_count);
        if (!group || !end) {
            vxs_text_add(out, "#error a template has an unknown group or no end\n");
            return;
        }
        for (int number = 0; number < VXS_TEMPLATE_NUMBERS; number++)
            if (group->has[number])
                write_member(name + name_length + 1, end, number, out);
        template = end + strlen(end_line);
    }
    vxs_text_add(out, template);
}
