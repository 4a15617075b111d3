#include "lang/emit/template.h"

#include <string.h>

_Static_assert(VXS_IN_ALL_MEMBERS <= UINT8_MAX, "a group has a bit for each member");

static const char pragma[] = "#pragma vxs ", each_line[] = "#pragma vxs each ";
static const char end_line[] = "#pragma vxs end\n", member_line[] = "#pragma vxs each member\n";

// Appends the text with `number` for each $ and `member` for each @, unless they are negative.
static void fill(const char *text, const char *end, int number, int member, vxs_text *out)
{
    for (const char *at = text; at < end; at++) {
        if (!(*at == '$' && number >= 0) && !(*at == '@' && member >= 0))
            continue;
        vxs_text_format(out, "%.*s%d", (int)(at - text), text, *at == '$' ? number : member);
        text = at + 1;
    }
    vxs_text_append(out, text, (size_t)(end - text));
}

// The line that ends the block whose first line is at `text`, or NULL.
static const char *find_end(const char *text)
{
    for (int open = 1; (text = strstr(text, pragma)); text++)
        if ((open += vxs_starts_with(text, end_line) ? -1 : 1) == 0)
            return text;
    return NULL;
}

static const vxs_template_group *find_group(const char *name, size_t length,
                                            const vxs_template_groups *groups)
{
    for (const vxs_template_group *g = groups->groups; g < groups->groups + groups->count; g++)
        if (strlen(g->name) == length && memcmp(g->name, name, length) == 0)
            return g;
    return NULL;
}

static void expand(const char *text, const char *end, const vxs_template_groups *groups, int member,
                   vxs_text *out)
{
    for (const char *each; (each = strstr(text, each_line)) && each < end;) {
        fill(text, each, -1, member, out);
        const char *name = each + strlen(each_line), *first = name + strcspn(name, "\n") + 1;
        const char *last = find_end(name);
        const vxs_template_group *group = find_group(name, (size_t)(first - 1 - name), groups);
        if (!last || !(group || vxs_starts_with(each, member_line))) {
            vxs_text_add(out, "#error a template has an unknown group or no end\n");
            return;
        }
        for (int m = 0; !group && m < (int)groups->member_count; m++)
            expand(first, last, groups, m, out);
        for (int number = 0; group && number < VXS_TEMPLATE_NUMBERS; number++)
            if (group->has[number] & (member < 0 ? VXS_IN_ALL_MEMBERS : 1 << member))
                fill(first, last, number, member, out);
        text = last + strlen(end_line);
    }
    fill(text, end, -1, member, out);
}

void vxs_template_expand(const char *template, const vxs_template_groups *groups, vxs_text *out)
{
    expand(template, template + strlen(template), groups, -1, out);
}
