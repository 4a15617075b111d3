// Each kind of line has one code_*() function, which both reads and writes it, so the two
// directions cannot disagree.
#include "job/checkpoint/manifest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "support/arguments.h"

// Format 2 adds the types from VXS_INT8 on, doubles, typed tables, array volumes, volumes without a
// file, and the lines that code_newer_key() starts.
enum { NEWEST_FORMAT = 2, DECIMAL = 10, HEXADECIMAL = 16 };

static const char magic[] = "voxslab-checkpoint ";
#define LAST_LINE "checksum %08" PRIx32 "\n"
enum { LAST_LINE_LENGTH = sizeof "checksum 01234567\n" - 1 };

static const char *const picture_kinds[] = {"slices", "maximum", "mean", "raycast", NULL};
static const char *const scalar_names[] = {"float",      "int",          "uint",      "table",
                                           "double",     "double-table", "int-table", "uint-table",
                                           "long-table", "ulong-table",  NULL};
static const struct {
    uint32_t kind, type, format;
} scalar_kinds[] = {
    {VXS_PARAM_FLOAT, VXS_FLOAT32, 1},  {VXS_PARAM_INT, VXS_INT32, 1},
    {VXS_PARAM_UINT, VXS_UINT32, 1},    {VXS_PARAM_TABLE, VXS_FLOAT32, 1},
    {VXS_PARAM_DOUBLE, VXS_FLOAT64, 2}, {VXS_PARAM_TABLE, VXS_FLOAT64, 2},
    {VXS_PARAM_TABLE, VXS_INT32, 2},    {VXS_PARAM_TABLE, VXS_UINT32, 2},
    {VXS_PARAM_TABLE, VXS_INT64, 2},    {VXS_PARAM_TABLE, VXS_UINT64, 2},
};

typedef struct coder {
    vxs_text *out;   // NULL when reading.
    uint32_t format; // The oldest format version that has all the words so far.
    vxs_arena *arena;
    char *next; // The space or newline before the next word.
    size_t line;
    bool has_failed;
} coder;

uint32_t vxs_manifest_checksum(uint32_t checksum, const void *bytes, size_t size)
{
    return size ? (uint32_t)crc32_z(checksum, bytes, size) : checksum;
}

bool vxs_manifest_is_stored_path(const char *path)
{
    static const char prefix[] = "step-";
    if (strncmp(path, prefix, strlen(prefix)) != 0 || strlen(path) >= STORED_PATH_SIZE)
        return false;
    const char *slash = path + strlen(prefix) + strspn(path + strlen(prefix), "0123456789.");
    return *slash == '/' && slash[1] && slash[1] != '.' && !strpbrk(slash + 1, "/\\:");
}

// Words -------------------------------------------------------------------------------------------

static void need_format(coder *c, uint32_t format)
{
    c->format = format > c->format ? format : c->format;
}

// Moves the word one place left, over the space before it, to make room for a terminator.
static char *take_word(coder *c)
{
    static char none[1];
    const size_t length = *c->next == ' ' ? strcspn(c->next + 1, " \n") : 0;
    c->has_failed |= length == 0;
    if (c->has_failed)
        return none;
    char *word = memmove(c->next, c->next + 1, length);
    word[length] = '\0';
    c->next += length + 1;
    return word;
}

// Writes `number` and returns it, or reads a number of at most `most`. If `digits` is not 0, the
// number has that many hex digits.
static uint64_t code_number(coder *c, uint64_t number, int digits, uint64_t most)
{
    if (c->out) {
        vxs_text_format(c->out, digits ? " %0*" PRIx64 : " %*" PRIu64, digits, number);
        return number;
    }
    const char *word = take_word(c);
    number = strtoull(word, NULL, digits ? HEXADECIMAL : DECIMAL);
    c->has_failed |=
        word[strspn(word, digits ? "0123456789abcdef" : "0123456789")] || number > most;
    return c->has_failed ? 0 : number;
}

static void code_count(coder *c, uint32_t *count)
{
    *count = (uint32_t)code_number(c, *count, 0, UINT32_MAX);
}

// Any values of `size` bytes, which is 4 or 8.
static void code_bits(coder *c, void *values, size_t size, size_t count)
{
    for (char *value = values; count-- > 0; value += size) {
        union {
            uint32_t narrow;
            uint64_t wide;
        } bits = {0};
        memcpy(&bits, value, size);
        if (size == sizeof bits.narrow)
            bits.narrow = (uint32_t)code_number(c, bits.narrow, 8, UINT32_MAX);
        else
            bits.wide = code_number(c, bits.wide, 16, UINT64_MAX);
        memcpy(value, &bits, size);
    }
}

static void code_choice(coder *c, const char *const *names, uint32_t *index)
{
    if (c->out) {
        vxs_text_format(c->out, " %s", names[*index]);
        return;
    }
    const char *word = take_word(c);
    for (*index = 0; names[*index + 1] && strcmp(names[*index], word) != 0;)
        ++*index;
    c->has_failed |= strcmp(names[*index], word) != 0;
}

static void code_type(coder *c, uint32_t *type)
{
    if (c->out)
        vxs_text_format(c->out, " %s", vxs_type_name(*type));
    else
        c->has_failed |= vxs_type_parse("a volume", take_word(c), type) != VXS_OK;
    need_format(c, *type < VXS_INT8 ? 1 : 2);
}

static void write_text(vxs_text *out, const char *text)
{
    vxs_text_add(out, text && *text ? " " : " %");
    for (; text && *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        vxs_text_format(out, byte > ' ' && byte <= '~' && byte != '%' ? "%c" : "%%%02x", byte);
    }
}

static const char *take_text(coder *c)
{
    char *word = take_word(c), *to = word;
    if (c->has_failed || strcmp(word, "%") == 0)
        return NULL;
    for (const char *from = word; *from; from++, to++) {
        *to = *from;
        if (*from == '%' && strspn(from + 1, "0123456789abcdef") >= 2) {
            *to = (char)strtoul((const char[]){from[1], from[2], '\0'}, NULL, HEXADECIMAL);
            from += 2;
        }
    }
    *to = '\0';
    return word;
}

static void code_optional_text(coder *c, const char **text)
{
    if (c->out)
        write_text(c->out, *text);
    else
        *text = take_text(c);
}

static void code_text(coder *c, const char **text)
{
    code_optional_text(c, text);
    c->has_failed |= !*text;
}

// Lines -------------------------------------------------------------------------------------------

static bool is_next_line(const coder *c, const char *key)
{
    return !c->has_failed && *c->next == '\n' && strncmp(c->next + 1, key, strlen(key)) == 0 &&
           c->next[1 + strlen(key)] == ' ';
}

static void code_key(coder *c, const char *key)
{
    c->line += !c->has_failed;
    if (c->out)
        vxs_text_format(c->out, "\n%s", key);
    else if (is_next_line(c, key))
        c->next += 1 + strlen(key);
    else
        c->has_failed = true;
}

// Starts a line that may be left out, and returns whether it is there.
static bool code_optional_key(coder *c, const char *key, bool is_wanted)
{
    const bool is_there = c->out ? is_wanted : is_next_line(c, key);
    if (is_there)
        code_key(c, key);
    return is_there;
}

// The same for a line that format 1 lacks.
static bool code_newer_key(coder *c, const char *key, bool is_wanted)
{
    const bool is_there = code_optional_key(c, key, is_wanted);
    need_format(c, is_there ? 2 : 1);
    return is_there;
}

static void code_count_line(coder *c, const char *key, uint32_t *count)
{
    code_key(c, key);
    code_count(c, count);
}

static void code_scalar(coder *c, const char *key, job_scalar *scalar)
{
    uint32_t row = 0;
    while (c->out &&
           (scalar_kinds[row].kind != scalar->kind || scalar_kinds[row].type != scalar->type))
        row++;
    code_key(c, key);
    code_text(c, &scalar->name);
    code_choice(c, scalar_names, &row);
    code_count(c, &scalar->count);
    need_format(c, scalar_kinds[row].format);
    scalar->kind = scalar_kinds[row].kind;
    scalar->type = scalar_kinds[row].type;
    const size_t size = vxs_type_bytes(scalar->type);
    if (!c->out && scalar->count > 0 && scalar->count <= strcspn(c->next, "\n"))
        scalar->values = vxs_arena_take(c->arena, scalar->count, size);
    c->has_failed |= !scalar->values;
    code_bits(c, scalar->values, size, scalar->values ? scalar->count : 0);
}

static void code_file(coder *c, stored_file *file)
{
    const char *path = file->path;
    code_text(c, &path);
    c->has_failed |= !path || !vxs_manifest_is_stored_path(path);
    if (!c->out && !c->has_failed)
        snprintf(file->path, sizeof file->path, "%s", path);
    file->bytes = code_number(c, file->bytes, 0, INT64_MAX);
    code_bits(c, &file->checksum, sizeof file->checksum, 1);
}

static void code_input(coder *c, job_input *input)
{
    vxs_geometry *geometry = &input->geometry;
    code_text(c, &input->path);
    code_text(c, &input->format);
    code_count(c, &input->is_wide);
    code_count(c, &input->frame);
    code_key(c, "spacing");
    code_bits(c, geometry->spacing, sizeof(double), 3);
    code_optional_text(c, &geometry->unit);
    code_count_line(c, "affine", &geometry->affine_space);
    code_bits(c, geometry->affine, sizeof(double), 12);
    code_count_line(c, "rigid", &geometry->rigid_space);
    code_bits(c, geometry->rigid, sizeof(double), 12);
    code_key(c, "time");
    code_bits(c, &geometry->time_step, sizeof(double), 1);
    code_bits(c, &geometry->time_origin, sizeof(double), 1);
    code_optional_text(c, &geometry->time_unit);
    if (code_newer_key(c, "metadata", input->metadata))
        code_text(c, &input->metadata);
}

static uint64_t value_bits(const vxs_face *face)
{
    uint64_t bits = 0;
    if (face->rule == VXS_BOUNDARY_CONSTANT)
        memcpy(&bits, &face->value, sizeof bits);
    return bits;
}

bool vxs_manifest_have_same_faces(const vxs_face a[6], const vxs_face b[6])
{
    for (int i = 0; i < 6; i++)
        if (a[i].rule != b[i].rule || value_bits(&a[i]) != value_bits(&b[i]))
            return false;
    return true;
}

// Codes a rule for each axis and one constant, as in format 1. Optional lines follow if that does
// not describe the faces exactly.
static void code_boundary(coder *c, vxs_face faces[6])
{
    uint32_t rules[3];
    double constant = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const vxs_face *low = &faces[2 * axis];
        rules[axis] = low->rule <= VXS_BOUNDARY_CONSTANT ? low->rule : VXS_BOUNDARY_REFLECT;
        constant = low->rule == VXS_BOUNDARY_CONSTANT ? low->value : constant;
    }
    for (int axis = 0; axis < 3; axis++)
        code_choice(c, vxs_boundary_names, &rules[axis]);
    float narrow = (float)constant;
    code_bits(c, &narrow, sizeof narrow, 1);
    if (code_newer_key(c, "boundary", constant != narrow && !isnan(constant)))
        code_bits(c, &constant, sizeof constant, 1);
    else
        constant = narrow;
    vxs_face by_axis[6];
    for (int i = 0; i < 6; i++)
        by_axis[i] = (vxs_face){.rule = rules[i / 2],
                                .value = rules[i / 2] == VXS_BOUNDARY_CONSTANT ? constant : 0};
    if (!code_newer_key(c, "faces", !vxs_manifest_have_same_faces(faces, by_axis))) {
        memcpy(faces, by_axis, sizeof by_axis);
        return;
    }
    for (int i = 0; i < 6; i++) {
        code_choice(c, vxs_boundary_names, &faces[i].rule);
        code_bits(c, &faces[i].value, sizeof(double), 1);
    }
}

static void code_volume(coder *c, job_volume *volume, stored_file *file)
{
    vxs_volume_desc *desc = &volume->desc;
    desc->struct_size = sizeof *desc;
    code_key(c, "volume");
    code_text(c, &desc->label);
    code_count(c, &desc->nx);
    code_count(c, &desc->ny);
    code_count(c, &desc->nz);
    code_count(c, &desc->channels);
    code_type(c, &desc->type);
    code_boundary(c, volume->faces);
    volume->is_derived = !code_optional_key(c, "file", !volume->is_derived);
    if (!volume->is_derived)
        code_file(c, file);
    need_format(c, desc->is_array || volume->is_derived ? 2 : 1);
    if (code_optional_key(c, "input", volume->input.path))
        code_input(c, &volume->input);
}

static void code_points(coder *c, saved_points *points, stored_file files[2])
{
    static const char *const kinds[] = {"probe", "source", NULL};
    code_newer_key(c, "points", true);
    code_text(c, &points->volume);
    code_choice(c, kinds, &points->is_source);
    code_file(c, &files[0]);
    code_file(c, &files[1]);
}

static void code_picture(coder *c, picture_scale *picture)
{
    code_key(c, "picture");
    code_text(c, &picture->volume);
    code_text(c, &picture->name);
    code_choice(c, picture_kinds, &picture->kind);
    code_bits(c, picture->window, sizeof(float), 2);
    code_bits(c, picture->opacity, sizeof(float), 2);
    float(*own)[2] = picture->channel_windows;
    if (code_newer_key(c, "channel-windows", own[0][0] != own[0][1]))
        code_bits(c, own, sizeof(float), 6);
}

static void code_manifest(coder *c, manifest *m)
{
    code_count_line(c, "step", &m->step);
    code_count_line(c, "steps", &m->steps);
    code_count_line(c, "every", &m->every);
    code_key(c, "size");
    for (int axis = 0; axis < 3; axis++)
        code_count(c, &m->size[axis]);
    code_key(c, "source");
    code_bits(c, &m->source, sizeof m->source, 1);
    code_count_line(c, "fast-math", &m->fast_math);
    code_key(c, "kernel");
    code_optional_text(c, &m->sequence);
    if (code_newer_key(c, "until", m->until))
        code_text(c, &m->until);
    if (code_newer_key(c, "converged", m->has_converged))
        code_count(c, &m->has_converged);
    if (code_newer_key(c, "seed", m->seed))
        m->seed = code_number(c, m->seed, 0, UINT64_MAX);
    for (size_t i = 0; i < m->scalar_count; i++)
        code_scalar(c, "scalar", &m->scalars[i]);
    need_format(c, m->computed_count ? 2 : 1);
    for (size_t i = 0; i < m->computed_count; i++)
        code_scalar(c, "computed", &m->computed[i]);
    for (size_t i = 0; i < m->volume_count; i++)
        code_volume(c, &m->volumes[i], &m->files[i]);
    for (size_t i = 0; i < m->points_count; i++)
        code_points(c, &m->points[i], &m->files[m->volume_count + 2 * i]);
    for (size_t i = 0; i < m->picture_count; i++)
        code_picture(c, &m->pictures[i]);
}

// The whole ---------------------------------------------------------------------------------------

void vxs_manifest_format(const manifest *m, vxs_text *text)
{
    vxs_text lines = {0};
    coder c = {.out = &lines, .format = 1};
    manifest copy = *m;
    code_manifest(&c, &copy);
    vxs_text_format(text, "%s%u%s\n", magic, c.format, vxs_text_string(&lines));
    vxs_text_format(text, LAST_LINE, vxs_manifest_checksum(0, text->data, text->length));
    text->failed |= lines.failed;
    vxs_text_free(&lines);
}

// Allocates an item for each line that begins with `start`.
static void *take_array(const coder *c, const char *start, size_t size, size_t *count)
{
    *count = 0;
    for (const char *line = c->next; (line = strchr(line, '\n')); line++)
        *count += strncmp(line + 1, start, strlen(start)) == 0;
    return vxs_arena_take(c->arena, *count + 1, size);
}

static bool has_right_checksum(const vxs_text *text)
{
    if (text->length < LAST_LINE_LENGTH)
        return false;
    char line[LAST_LINE_LENGTH + 1];
    const size_t length = text->length - LAST_LINE_LENGTH;
    snprintf(line, sizeof line, LAST_LINE, vxs_manifest_checksum(0, text->data, length));
    return strcmp(text->data + length, line) == 0;
}

vxs_status vxs_manifest_parse(const vxs_text *text, const char *path, vxs_arena *arena,
                              manifest *out)
{
    if (strncmp(vxs_text_string(text), magic, strlen(magic)) != 0)
        return vxs_fail(VXS_ERR_IO, "%s: it is damaged: it does not start as a manifest does",
                        path);
    coder c = {.arena = arena, .next = vxs_arena_take(arena, text->length + 1, 1), .line = 1};
    if (!c.next)
        return vxs_fail_memory();
    memcpy(c.next, text->data, text->length);
    const unsigned long format = strtoul(c.next + strlen(magic), &c.next, DECIMAL);
    if (format > NEWEST_FORMAT)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "%s: its format has version %lu, and voxslab %s reads up to %d; use a "
                        "newer voxslab",
                        path, format, vxs_version(), NEWEST_FORMAT);
    if (!has_right_checksum(text))
        return vxs_fail(VXS_ERR_IO,
                        "%s: it is damaged: it was cut off or changed, and fails its checksum",
                        path);
    *out = (manifest){0};
    out->scalars = take_array(&c, "scalar ", sizeof *out->scalars, &out->scalar_count);
    out->computed = take_array(&c, "computed ", sizeof *out->computed, &out->computed_count);
    out->volumes = take_array(&c, "volume ", sizeof *out->volumes, &out->volume_count);
    out->points = take_array(&c, "points ", sizeof *out->points, &out->points_count);
    out->files = vxs_arena_take(arena, vxs_manifest_file_count(out) + 1, sizeof *out->files);
    out->pictures = take_array(&c, "picture ", sizeof *out->pictures, &out->picture_count);
    if (!out->scalars || !out->computed || !out->volumes || !out->points || !out->files ||
        !out->pictures)
        return vxs_fail_memory();
    c.has_failed = format == 0;
    code_manifest(&c, out);
    code_key(&c, "checksum");
    if (c.has_failed)
        return vxs_fail(VXS_ERR_IO, "%s: it is damaged at line %zu", path, c.line);
    return VXS_OK;
}
