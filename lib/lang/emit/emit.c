#include "lang/emit/emit.h"

#include <stdlib.h>

#include "lang/analyse/compound.h"
#include "lang/analyse/parsed.h"
#include "lang/emit/token_writer.h"
#include "lang/preprocess/type.h"

typedef struct emitter {
    const vxs_unit *unit;
    vxs_target target;
    vxs_token_writer writer;
    vxs_text *out;
    vxs_rewriting rewriting;
    bool sets_contraction;       // The author has a pragma for it.
    const vxs_function *stencil; // The stencil that is being written, and its current member.
    size_t member;
} emitter;

static void write_pieces(emitter *e, const vxs_token *token, const vxs_insertion *piece)
{
    for (; piece; piece = piece->next)
        if (piece->when == e->rewriting)
            vxs_write_at(&e->writer, token, piece->text);
}

static int number_of(const emitter *e, int own)
{
    return vxs_member_number(e->stencil, e->member, own);
}

static void write_edit(emitter *e, const vxs_token *token, const char *text)
{
    vxs_text numbered = {0};
    for (const char *mark; e->stencil && (mark = strstr(text, VXS_NUMBERED));) {
        char *rest;
        const int own = (int)strtol(mark + 1, &rest, 10);
        vxs_text_format(&numbered, "%.*s%d", (int)(mark - text), text, number_of(e, own));
        text = rest;
    }
    vxs_text_add(&numbered, text);
    vxs_write_at(&e->writer, token, vxs_text_string(&numbered));
    e->out->failed |= numbered.failed;
    vxs_text_free(&numbered);
}

static void write_tokens(emitter *e, const vxs_token *at, const vxs_token *end)
{
    for (; at < end; at++) {
        const vxs_edit *edit = at->edit;
        const char *text =
            edit->is_split && e->rewriting == VXS_IF_SPLIT ? "" : edit->text[e->target];
        e->sets_contraction |= !text && vxs_is_contraction_pragma(at);
        write_pieces(e, at, edit->before);
        if (edit->unroll && e->target == VXS_FOR_STENCIL)
            vxs_write_directive(&e->writer, at, "#pragma unroll");
        if (!text)
            vxs_write_token(&e->writer, at);
        else if (*text)
            write_edit(e, at, text);
        write_pieces(e, at, edit->after);
    }
}

// Writes the '{' and any pragma that must come first in a block. Returns the next token.
static const vxs_token *open_body(emitter *e, const vxs_token *open)
{
    const vxs_token *rest = open + 1;
    while (vxs_is_contraction_pragma(rest))
        rest++;
    write_tokens(e, open, rest);
    vxs_write_at(&e->writer, open, "");
    return rest;
}

static void declare_geometry(emitter *e, const vxs_function *function, const char *pos,
                             const char *size, const char *step, const char *run)
{
    if (function->body->uses_pos)
        vxs_text_format(e->out, " const int3 vxs_pos = %s;", pos);
    if (function->body->uses_size)
        vxs_text_format(e->out, " const int3 vxs_size = %s;", size);
    if (function->uses_step)
        vxs_text_format(e->out, " const uint vxs_step = %s;", step);
    if (function->uses_run)
        vxs_text_format(e->out, " const uint vxs_run = %s;", run);
}

static void write_kernel(emitter *e, const vxs_function *kernel)
{
    const vxs_function_body *body = kernel->body;
    write_tokens(e, body->first, body->open_body);
    const vxs_token *rest = open_body(e, body->open_body);
    declare_geometry(e, kernel,
                     "(int3)((int)get_global_id(0), (int)get_global_id(1), (int)get_global_id(2))",
                     "vxs_geometry.xyz", "as_uint(vxs_geometry.w)", "0");
    write_tokens(e, rest, body->end);
}

// Writes a parameter's type and name on the line where the author declared it.
static void declare(emitter *e, const vxs_function *stencil, size_t index)
{
    const vxs_param *param = &stencil->params[index];
    const vxs_param_source *source = &stencil->body->sources[index];
    vxs_token place = *source->name;
    place.column = 0;
    place.follows_space = true;
    const bool is_table = param->form == VXS_FORM_TABLE;
    const bool is_const = source->is_const || (param->form == VXS_FORM_FIELD && !param->is_written);
    vxs_write_at(&e->writer, &place, is_table ? "constant " : is_const ? "const " : "");
    vxs_text_format(e->out, "%s%s", vxs_vector_name(param->type, param->components).text,
                    is_table ? " *" : "");
    vxs_write_token(&e->writer, source->name);
    vxs_write_at(&e->writer, &(vxs_token){.file = place.file, .line = place.line}, "");
    if (param->planes)
        vxs_text_format(e->out, "[%d]", param->array_length);
}

// In the whole file's text a read stays as the author wrote it, so that the driver's messages quote
// it unchanged. A macro with the volume's name turns it into a stub.
static void define_reads(emitter *e, const vxs_function *stencil, bool defined)
{
    vxs_write_generated(&e->writer);
    for (size_t i = 0; i < stencil->param_count; i++) {
        const vxs_param *param = &stencil->params[i];
        if (param->form != VXS_FORM_FIELD || param->planes)
            continue;
        if (defined)
            vxs_text_format(e->out, "#define %s(x, y, z) vxs_near_%s((x)|0, (y)|0, (z)|0)\n",
                            param->name, vxs_vector_name(param->type, param->components).text);
        else
            vxs_text_format(e->out, "#undef %s\n", param->name);
    }
}

static void write_stencil_check(emitter *e, const vxs_function *stencil)
{
    const vxs_function_body *body = stencil->body;
    define_reads(e, stencil, true);
    vxs_write_at(&e->writer, body->first, "void ");
    vxs_text_format(e->out, "vxs_stencil_%td(", stencil - e->unit->functions);
    for (size_t i = 0; i < stencil->param_count; i++) {
        vxs_text_add(e->out, i > 0 ? "," : "");
        declare(e, stencil, i);
    }
    vxs_text_add(e->out, ")");
    const vxs_token *rest = open_body(e, body->open_body);
    declare_geometry(e, stencil, "(int3)((int)get_global_id(0))", "(int3)((int)get_global_size(0))",
                     "get_work_dim()", "get_work_dim()");
    write_tokens(e, rest, body->end);
    define_reads(e, stencil, false);
}

// Whether vxs_body takes it as an argument. The others are in the cell.
static bool is_argument(const vxs_param *param)
{
    return param->form != VXS_FORM_FIELD && !param->is_written;
}

static const char *member_of(const vxs_param *param)
{
    return param->form == VXS_FORM_FIELD ? "value" : "scalar";
}

static void write_load(const emitter *e, const vxs_param *param)
{
    if (!param->planes)
        vxs_text_format(e->out, "= vxs_cell->%s_%d;", member_of(param),
                        number_of(e, param->number));
    for (int c = 0; param->planes && c < param->array_length; c++)
        vxs_text_format(e->out, "%s vxs_cell->value_%d%s", c == 0 ? " = {" : ",",
                        number_of(e, param->planes[c].number),
                        c + 1 == param->array_length ? " };" : "");
}

static void write_store(const emitter *e, const vxs_param *param)
{
    if (!param->planes)
        vxs_text_format(e->out, " vxs_cell->%s_%d = %s;", member_of(param),
                        number_of(e, param->number), param->name);
    for (int c = 0; param->planes && c < param->array_length; c++)
        vxs_text_format(e->out, " vxs_cell->value_%d = %s[%d];",
                        number_of(e, param->planes[c].number), param->name, c);
}

// FNV-1a. Users' random numbers depend on it, so it must never change.
static uint32_t name_hash(const char *name)
{
    uint32_t hash = 2166136261U;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    return hash;
}

static void write_stencil(emitter *e, const vxs_function *stencil)
{
    const vxs_function_body *body = stencil->body;
    vxs_write_at(&e->writer, body->first, "VXS_INLINE void ");
    vxs_text_format(e->out, "/* %s */ vxs_body", stencil->name); // For whoever reads a dump.
    if (e->stencil->members)
        vxs_text_format(e->out, "_%zu", e->member);
    vxs_text_add(e->out, "(VXS_READER_PARAMS");
    for (size_t i = 0; i < stencil->param_count; i++) {
        if (is_argument(&stencil->params[i])) {
            vxs_text_add(e->out, ",");
            declare(e, stencil, i);
        }
    }
    vxs_text_add(e->out, ")");
    const vxs_token_range tokens = vxs_final_body(body);
    const vxs_token *rest = open_body(e, tokens.first), *close = tokens.end - 1;
    declare_geometry(e, stencil, "(int3)(vxs_cell->x, vxs_cell->y, vxs_cell->z)",
                     "(int3)(vxs_cell->nx, vxs_cell->ny, vxs_cell->nz)", "vxs_cell->step",
                     "vxs_cell->run");
    if (stencil->uses_random)
        vxs_text_format(e->out, " vxs_cell->name_hash = %uu;", name_hash(stencil->name));
    for (size_t i = 0; i < stencil->param_count; i++) {
        if (!is_argument(&stencil->params[i]) && !stencil->params[i].any_size) {
            declare(e, stencil, i);
            write_load(e, &stencil->params[i]);
        }
    }
    write_tokens(e, rest, close);
    vxs_write_at(&e->writer, close, body->returns ? "vxs_store:" : "");
    for (size_t i = 0; i < stencil->param_count; i++) {
        if (stencil->params[i].is_written)
            write_store(e, &stencil->params[i]);
    }
    vxs_text_add(e->out, " }");
    write_pieces(e, close, close->edit->after);
}

// With a `chosen` function, the file's other stencils and kernels are left out.
static void write_file(emitter *e, const vxs_function *chosen)
{
    const vxs_unit *unit = e->unit;
    const vxs_token *at = unit->tokens.items;
    for (size_t i = 0; i < unit->function_count; i++) {
        const vxs_function *function = &unit->functions[i];
        write_tokens(e, at, function->body->first);
        for (e->member = 0; e->stencil && e->member < vxs_member_count(e->stencil); e->member++)
            if (function == vxs_member_function(e->stencil, e->member))
                write_stencil(e, function);
        if (!chosen && function->is_stencil)
            write_stencil_check(e, function);
        else if (!function->is_stencil && (!chosen || function == chosen))
            write_kernel(e, function);
        at = function->body->end;
    }
    write_tokens(e, at, unit->tokens.items + unit->tokens.count - 1);
}

// Writes the stubs for reads of volumes of this type, inside an include guard.
static void write_stubs(const vxs_param *volume, vxs_text *out)
{
    const uint32_t real = vxs_param_real_type(volume);
    const vxs_type_text voxel = vxs_vector_name(volume->type, volume->components);
    const vxs_type_text sample = vxs_vector_name(real, volume->components);
    const vxs_type_text place = vxs_vector_name(real, 3);
    const char *v = voxel.text, *s = sample.text;
    vxs_text_format(out, "#ifndef VXS_READS_%s\n#define VXS_READS_%s\n", v, v);
    vxs_text_format(out, "%s vxs_near_%s(int x, int y, int z) { return x + y + z; }\n", v, v);
    vxs_text_format(out, "%s vxs_plane_%s(%s v, int x, int y, int z) { return v; }\n", v, v, v);
    vxs_text_format(out, "%s vxs_at_%s(%s v, int3 p) { return v; }\n", v, v, v);
    vxs_text_format(out, "%s vxs_sample_%s(%s v, %s p) { return p.x; }\n", s, v, v, place.text);
    vxs_text_format(out, "%s vxs_sample_from_%s(%s v, int3 p, %s d) { return d.x; }\n#endif\n", s,
                    v, v, place.text);
}

void vxs_emit_unit(const vxs_unit *unit, vxs_text *out)
{
    emitter e = {unit, VXS_FOR_UNIT, vxs_token_writer_start(out), out, .rewriting = VXS_AS_WRITTEN};
    // PoCL refuses a program without kernels. It comes first, so that a declaration which the
    // author left unfinished is reported in the author's file.
    vxs_text_add(out, "kernel void vxs_nothing(void) {}\n");
    vxs_text_add(out, "float vxs_draw(uint k) { return k; }\n");
    for (const vxs_function *f = unit->functions; f < unit->functions + unit->function_count; f++)
        for (size_t p = 0; p < f->param_count; p++)
            if (f->params[p].form == VXS_FORM_FIELD)
                write_stubs(&f->params[p], out);
    write_file(&e, NULL);
    vxs_text_add(out, "\n");
}

void vxs_emit_checked_kernel(const vxs_unit *unit, const vxs_function *kernel, vxs_text *out)
{
    emitter e = {unit, VXS_FOR_UNIT, vxs_token_writer_start(out), out, .rewriting = VXS_IF_CHECKED};
    write_file(&e, kernel);
    vxs_text_add(out, "\n");
}

void vxs_emit_stencil(const vxs_unit *unit, const vxs_function *stencil, vxs_rewriting rewriting,
                      vxs_text *out)
{
    emitter e = {unit, VXS_FOR_STENCIL,        vxs_token_writer_start(out),
                 out,  .rewriting = rewriting, .stencil = stencil};
    write_file(&e, stencil);
    vxs_write_generated(&e.writer);
    if (e.sets_contraction)
        vxs_text_format(out, "#pragma OPENCL FP_CONTRACT %s\n", unit->fast_math ? "ON" : "OFF");
}
