// Turns a user's expression into the preamble of cl/ops/expression.cl.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lang/preprocess/words.h"
#include "ops/core/parser.h"
#include "ops/core/pass.h"
#include "support/number.h"

enum { MOST_INPUTS = 16, MOST_LENGTH = 4096, NAME_LENGTH = 16 };
// The literals that are passed as arguments. Further ones are compiled in.
enum { MOST_NUMBERS = 16 };

#define SPACES " \t\r\n"
#define DIGITS "0123456789"

typedef struct job {
    const vxs_op *op;
    vxs_volume *inputs[MOST_INPUTS];
    const char *names[MOST_INPUTS];
    size_t count;
    vxs_volume *out;
    bool is_double;
    double numbers[MOST_NUMBERS];
    unsigned number_count;
} job;

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static size_t name_length(const char *text)
{
    return strspn(text, DIGITS) ? 0 : vxs_word_length(text);
}

static bool starts_call(const char *after_name)
{
    return after_name[strspn(after_name, SPACES)] == '(';
}

static vxs_status check_input(const job *j, size_t i)
{
    const char *name = j->names[i];
    if (!name || !*name || name[name_length(name)])
        return vxs_fail(VXS_ERR_INVALID, "the name of input %zu is not a name of C", i);
    for (size_t earlier = 0; earlier < i; earlier++)
        if (strcmp(j->names[earlier], name) == 0)
            return vxs_fail(VXS_ERR_INVALID, "two inputs are named '%s'", name);
    const bool has_one_channel = j->inputs[i] && j->inputs[i]->info.channels == 1;
    return vxs_op_check_pair(j->out, j->inputs[i], has_one_channel ? VXS_OP_CHANGES_CHANNELS : 0);
}

// An input's name takes precedence over x, y, z, c and pi. Any other name must be a function.
static vxs_status write_name(const job *j, const char *text, size_t length, vxs_text *out)
{
    static const char *const known[] = {"x",   "y",        "z",     "c",  "pi",
                                        "NAN", "INFINITY", "float", "int"};
    const bool is_call = starts_call(text + length);
    for (size_t i = 0; i < j->count && !is_call; i++)
        if (is_word(text, length, j->names[i])) {
            vxs_text_format(out, "value%zu", i);
            return VXS_OK;
        }
    const size_t start = out->length;
    vxs_text_append(out, text, length);
    VXS_TRY(vxs_text_status(out));
    if (is_call && !vxs_is_built_in_function(out->data + start))
        return vxs_fail(VXS_ERR_COMPILE, "'%s' is not a function of OpenCL C", out->data + start);
    for (size_t i = 0; i < VXS_LENGTH(known); i++)
        if (is_call || is_word(text, length, known[i]))
            return VXS_OK;
    vxs_text names = {0};
    for (size_t i = 0; i < j->count; i++)
        vxs_text_list(&names, j->names[i]);
    for (size_t i = 0; !j->op->options.input_count && i < j->op->input_count; i++)
        if (!j->op->inputs[i].is_used)
            vxs_text_list(&names, j->op->inputs[i].name);
    vxs_text_list(&names, "x, y, z, c and pi");
    vxs_error_format("'%.*s' is unknown; there are %s", (int)length, text, vxs_text_string(&names));
    vxs_text_free(&names);
    return VXS_ERR_COMPILE;
}

static bool starts_number(const char *text)
{
    return strspn(text + (*text == '.'), DIGITS) > 0;
}

// The length of a number, without its suffix.
static size_t number_length(const char *text)
{
    size_t length = (*text == '-') + strspn(text + (*text == '-'), DIGITS ".");
    if (text[length] == 'e' || text[length] == 'E') {
        length += 1 + (text[length + 1] == '+' || text[length + 1] == '-');
        length += strspn(text + length, DIGITS);
    }
    return length;
}

static size_t suffix_length(const char *text)
{
    return *text == 'f' || *text == 'F';
}

// Writes a literal as a real, so that 1/2 is a half and max(v, 0) is not ambiguous. It is passed as
// an argument, so that changing its value compiles nothing. A malformed one is left for the
// compiler to report. Returns its length in `text`.
static size_t write_number(job *j, const char *text, vxs_text *out)
{
    const size_t length = number_length(text);
    const bool is_whole = strcspn(text, ".eE") >= length;
    const char *end;
    const double value = j->is_double ? vxs_parse_double(text, &end) : vxs_parse_float(text, &end);
    if (end == text + length && isfinite(value) && j->number_count < MOST_NUMBERS) {
        vxs_text_format(out, "(numbers.s%x)", j->number_count);
        j->numbers[j->number_count++] = value;
    } else {
        vxs_text_append(out, text, length);
        vxs_text_format(out, "%s%s", is_whole ? ".0" : "", j->is_double ? "" : "f");
    }
    return length + suffix_length(text + length);
}

static vxs_status check_sign(const char *at, bool is_in_call)
{
    if (*at == '^' || strncmp(at, "**", 2) == 0)
        return vxs_fail(VXS_ERR_COMPILE, "write a power as pow(a, b)");
    if (*at == '%')
        return vxs_fail(VXS_ERR_COMPILE, "write a remainder as fmod(a, b)");
    if (*at == ',' && !is_in_call) // C's comma operator would discard the left side.
        return vxs_fail(VXS_ERR_COMPILE, "a comma may only separate the arguments of a call");
    if (strncmp(at, "//", 2) == 0 || strncmp(at, "/*", 2) == 0)
        return vxs_fail(VXS_ERR_COMPILE, "'%.2s' is not an operator", at);
    if (*at == '=' && at[1] != '=')
        return vxs_fail(VXS_ERR_COMPILE, "write a comparison as a == b");
    if (!strchr("+-*/<>=!&|?:(),", *at))
        return vxs_fail(VXS_ERR_COMPILE, "an expression cannot hold what starts '%s'", at);
    return VXS_OK;
}

static vxs_status define_expression(job *j, const char *text, vxs_text *out)
{
    // A stack of what is open: 'f' for a call's parenthesis, '(' for another, and '?' until its
    // colon.
    char open[1 + MOST_LENGTH + 1] = ""; // Filled from index 1, and always terminated.
    int depth = 0;
    bool follows_name = false, follows_operand = false;
    vxs_text_add(out, "#define EXPRESSION (");
    for (const char *at = text; *at && depth >= 0;) {
        size_t length = name_length(at);
        const bool is_call = follows_name;
        follows_name = length || (follows_name && strchr(SPACES, *at));
        if (length) {
            VXS_TRY(write_name(j, at, length, out));
        } else if (starts_number(at + (*at == '-' && !follows_operand))) {
            length = write_number(j, at, out);
        } else if ((length = strspn(at, SPACES))) {
            vxs_text_add(out, " ");
        } else {
            VXS_TRY(check_sign(at, open[depth] == 'f'));
            while (*at == ')' && open[depth] == '?') // The compiler will report the missing colon.
                depth--;
            if (*at == '?') // OpenCL C refuses a real as the condition of ?:, but not of ||.
                vxs_text_add(out, "||0");
            if (*at == '(' || *at == '?')
                open[++depth] = (char)(*at == '(' && is_call ? 'f' : *at);
            depth -= *at == ')' || (*at == ':' && open[depth] == '?');
            length = strchr("<>=!", *at) && at[1] == '=' ? 2 : 1;
            // Comparisons give ints, and / must not truncate.
            vxs_text_add(out, *at == '/' ? "*1.0f" : "");
            vxs_text_append(out, at, length);
            vxs_text_add(out, strchr("+-", *at) ? " " : ""); // So that a--b is not a decrement.
        }
        at += length;
        if (!strchr(SPACES, at[-1]))
            follows_operand = !strchr("+-*/<>=!&|?:(,", at[-1]);
    }
    vxs_text_add(out, ")\n");
    if (depth < 0 || strspn(open + 1, "?") < (size_t)depth)
        return vxs_fail(VXS_ERR_COMPILE, "the brackets do not match");
    return VXS_OK;
}

// An input that is the output shares its parameter.
static void define_volumes(const job *j, char names[][NAME_LENGTH], vxs_binding *binding,
                           vxs_text *out)
{
    bool is_in_place = false;
    vxs_text_add(out, "#define VOLUMES");
    for (size_t i = 0; i < j->count; i++) {
        is_in_place |= j->inputs[i] == j->out;
        snprintf(names[i], NAME_LENGTH, j->inputs[i] == j->out ? "result" : "input%u", (unsigned)i);
        if (j->inputs[i] == j->out)
            continue;
        *binding++ = (vxs_binding){names[i], .volume = j->inputs[i]};
        vxs_text_format(out, " in %s %s,", j->inputs[i]->info.channels > 1 ? "VOXEL" : "ELEMENT",
                        names[i]);
    }
    vxs_text_format(out, " %s VOXEL result\n#define VALUES", is_in_place ? "inout" : "out");
    for (size_t i = 0; i < j->count; i++)
        vxs_text_format(out, " ELEMENT value%zu,", i);
    for (uint32_t c = 0; c < j->out->info.channels; c++) {
        vxs_text_format(out, "\n#define CHANNEL_%u", c);
        for (size_t i = 0; i < j->count; i++)
            vxs_text_format(out, j->inputs[i]->info.channels > 1 ? " %s.s%u," : " %s,", names[i],
                            c);
    }
    vxs_text_add(out, "\n");
}

// The compiler's log refers to generated source that the user has never seen, so keep only the
// reason from its first error.
static vxs_status explain(const char *expression)
{
    const char *error = strstr(vxs_last_error(), "error: ");
    const char *reason = error ? error + strlen("error: ") : vxs_last_error();
    if (strncmp(reason, "voxslab:", strlen("voxslab:")) == 0)
        reason += strlen("voxslab:") + strspn(reason + strlen("voxslab:"), DIGITS ": ");
    return vxs_fail(VXS_ERR_COMPILE, "'%s': %.*s%s", expression, (int)strcspn(reason, "\n"), reason,
                    vxs_comma_hint(expression));
}

static void parse(vxs_parser *p, vxs_op_desc *options)
{
    options->expression = vxs_parser_rest(p);
}

static vxs_status use_name(vxs_op *op, const char *text, size_t length)
{
    for (size_t i = 0; i < op->input_count; i++) {
        const vxs_op_input *input;
        if (!is_word(text, length, op->inputs[i].name))
            continue;
        VXS_TRY(vxs_op_use_input(op, NULL, i, &input));
        if (input->shape.channels > 1 && input->shape.channels != op->in.channels)
            return vxs_fail(VXS_ERR_INVALID, "'%s' has %u channels, and the volume %u", input->name,
                            input->shape.channels, op->in.channels);
        if (input->shape.type == VXS_FLOAT64)
            op->out.type = VXS_FLOAT64;
    }
    return VXS_OK;
}

// Marks those of a chain's named volumes that the expression mentions as used.
static vxs_status use_names(vxs_op *op)
{
    size_t length, count = 1;
    for (const char *at = op->options.expression; *at; at += vxs_max(length, 1)) {
        length = name_length(at);
        if (length && !starts_call(at + length))
            VXS_TRY(use_name(op, at, length));
        else if (starts_number(at))
            length = number_length(at) + suffix_length(at + number_length(at));
    }
    for (size_t i = 0; i < op->input_count; i++)
        count += op->inputs[i].is_used;
    return count <= MOST_INPUTS
               ? VXS_OK
               : vxs_fail(VXS_ERR_TOO_LARGE, "the limit is %d inputs", MOST_INPUTS);
}

static vxs_status plan(vxs_op *op)
{
    vxs_op_desc *o = &op->options;
    VXS_NEED(o->expression, "expression");
    const size_t length = strlen(o->expression);
    if (o->input_count > MOST_INPUTS - (op->source ? 1U : 0U) || length > MOST_LENGTH)
        return vxs_fail(VXS_ERR_TOO_LARGE, "the limits are %d inputs and %d characters",
                        MOST_INPUTS, MOST_LENGTH);
    VXS_NEED(!o->input_count || (o->inputs && o->input_names), "inputs or names");
    for (size_t i = 0; i < o->input_count; i++)
        if (o->inputs[i] && o->inputs[i]->info.type == VXS_FLOAT64)
            op->out.type = VXS_FLOAT64;
    if (!o->input_count)
        VXS_TRY(use_names(op));
    return vxs_arena_keep_string(&op->memory, &o->expression);
}

// The operation's input, if it has one, is `v`.
static vxs_status run(vxs_op *op)
{
    const char *expression = op->options.expression;
    job *j = &(job){op,
                    .inputs = {op->source},
                    .names = {"v"},
                    .count = op->source != NULL,
                    .out = op->result,
                    .is_double = op->element == VXS_FLOAT64};
    for (size_t i = 0; i < op->options.input_count; i++, j->count++) {
        j->inputs[j->count] = op->options.inputs[i];
        j->names[j->count] = op->options.input_names[i];
    }
    for (size_t i = 0; i < op->input_count; i++)
        if (op->inputs[i].is_used) {
            j->inputs[j->count] = op->inputs[i].operand.volume;
            j->names[j->count++] = op->inputs[i].name;
        }
    for (size_t i = 0; i < j->count; i++)
        VXS_TRY(check_input(j, i));

    vxs_op_pass pass = {.file = vxs_cl_expression,
                        .stencil = "expr",
                        .out = j->out,
                        .bindings = {{"numbers", .values = j->numbers}}};
    char names[MOST_INPUTS][NAME_LENGTH];
    define_volumes(j, names, pass.bindings + 1, &op->preamble);
    vxs_status status = define_expression(j, expression, &op->preamble);
    if (status == VXS_OK)
        status = vxs_op_run(op, &pass);
    return status == VXS_ERR_COMPILE ? explain(expression) : status;
}

VXS_OPERATION(expr, ":EXPRESSION", "of v, x, y, z, c and names, as 'sqrt(v)*2'",
              "the volume is v, as in expr:'sqrt(v)*2'",
              .traits = VXS_OP_COMPILES_TEXT | VXS_OP_LEAVES_RANGE, .parse = parse, .plan = plan,
              .run = run);
