#include "ops/core/name.h"

#include <string.h>

#include "ops/core/parser.h"

bool vxs_is_volume_name(const char *text)
{
    return *text && !strchr("0123456789", *text) && !text[vxs_word_length(text)];
}

static void parse_as(vxs_parser *p, vxs_op_desc *options)
{
    (void)options;
    vxs_parser_require(p, vxs_is_volume_name(vxs_parser_rest(p)));
}

static vxs_status refuse_as(vxs_op *op)
{
    (void)op;
    return vxs_fail(VXS_ERR_UNSUPPORTED, "only a chain names volumes, with the text as:NAME");
}

VXS_OPERATION(as, ":NAME", "name the volume for later operations", "NAME is " VXS_NAME_RULE,
              .parse = parse_as, .plan = refuse_as, .run = refuse_as);
