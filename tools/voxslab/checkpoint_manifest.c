// Each kind of line has one function, which both reads and writes it, so the two cannot drift.
#include "checkpoint_manifest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { FORMAT_VERSION = 1, DECIMAL = 10, HEXADECIMAL = 16 };

static const char magic[] = "voxslab-checkpoint ";
#define LAST_LINE "checksum %08" PRIx32 "\n"
enum { LAST_LINE_LENGTH = sizeof "checksum 01234567\n" - 1 };

static const char *const scalar_kinds[] = {"float", "int", "uint", "table", NULL};

typedef struct coder {
    FILE *out;  // NULL when reading.
    char *next; // The space or newline before the next word.
    size_t line;
    bool has_failed;
} coder;

uint32_t checksum_add(uint32_t checksum, const void *bytes, size_t size)
{
    return (uint32_t)crc32_z(checksum, bytes, size);
}

bool is_stored_path(const char *path)
{
    static const char prefix[] = "step-";
    if (strncmp(path, prefix, strlen(prefix)) != 0 || strlen(path) >= STORED_PATH_SIZE)
        return false;
    const char *slash = path + strlen(prefix) + strspn(path + strlen(prefix), "0123456789.");
    return *slash == '/' && slash[1] && slash[1] != '.' && !strchr(slash + 1, '/');
}

// Words -------------------------------------------------------------------------------------------

// Moves the word over the space before it, which makes room for its end.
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

static uint64_t take_number(coder *c, int base, uint64_t most)
{
    const char *word = take_word(c);
    const uint64_t number = strtoull(word, NULL, base);
    c->has_failed |=
        word[strspn(word, base == DECIMAL ? "0123456789" : "0123456789abcdef")] || number > most;
    return c->has_failed ? 0 : number;
}

static void code_wide_count(coder *c, uint64_t *count)
{
    if (c->out)
        fprintf(c->out, " %" PRIu64, *count);
    else
        *count = take_number(c, DECIMAL, INT64_MAX);
}

static void code_count(coder *c, uint32_t *count)
{
    if (c->out)
        fprintf(c->out, " %" PRIu32, *count);
    else
        *count = (uint32_t)take_number(c, DECIMAL, UINT32_MAX);
}

// Any values of four bytes.
static void code_bits(coder *c, void *values, size_t count)
{
    for (char *value = values; count-- > 0; value += sizeof(uint32_t)) {
        uint32_t bits;
        memcpy(&bits, value, sizeof bits);
        if (c->out)
            fprintf(c->out, " %08" PRIx32, bits);
        else
            bits = (uint32_t)take_number(c, HEXADECIMAL, UINT32_MAX);
        memcpy(value, &bits, sizeof bits);
    }
}

static void code_doubles(coder *c, double *values, size_t count)
{
    for (; count-- > 0; values++) {
        uint64_t bits;
        memcpy(&bits, values, sizeof bits);
        if (c->out)
            fprintf(c->out, " %016" PRIx64, bits);
        else
            bits = take_number(c, HEXADECIMAL, UINT64_MAX);
        memcpy(values, &bits, sizeof bits);
    }
}

static void code_choice(coder *c, const char *const *names, uint32_t *index)
{
    if (c->out) {
        fprintf(c->out, " %s", names[*index]);
        return;
    }
    const char *word = take_word(c);
    c->has_failed |= !names_find(names, word, strlen(word), index);
}

static void write_text(FILE *out, const char *text)
{
    fputs(text && *text ? " " : " %", out);
    for (; text && *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (byte > ' ' && byte <= '~' && byte != '%')
            fputc(byte, out);
        else
            fprintf(out, "%%%02x", byte);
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
        fprintf(c->out, "\n%s", key);
    else if (is_next_line(c, key))
        c->next += 1 + strlen(key);
    else
        c->has_failed = true;
}

static void code_count_line(coder *c, const char *key, uint32_t *count)
{
    code_key(c, key);
    code_count(c, count);
}

static void code_scalar(coder *c, job_scalar *scalar)
{
    uint32_t kind = scalar->kind - VXS_PARAM_FLOAT, count = (uint32_t)scalar->count;
    code_key(c, "scalar");
    code_text(c, &scalar->name);
    code_choice(c, scalar_kinds, &kind);
    code_count(c, &count);
    if (!c->out) {
        c->has_failed |= count == 0 || count > strcspn(c->next, "\n");
        scalar->kind = kind + VXS_PARAM_FLOAT;
        scalar->values = c->has_failed ? NULL : calloc(count, sizeof(uint32_t));
        scalar->count = scalar->values ? count : 0;
        c->has_failed |= !scalar->values;
    }
    code_bits(c, scalar->values, scalar->count);
}

static void code_file(coder *c, stored_file *file)
{
    const char *path = file->path;
    code_key(c, "file");
    code_text(c, &path);
    c->has_failed |= !path || !is_stored_path(path);
    if (!c->out && !c->has_failed)
        snprintf(file->path, sizeof file->path, "%s", path);
    code_wide_count(c, &file->bytes);
    code_bits(c, &file->checksum, 1);
}

static void code_input(coder *c, saved_volume *volume)
{
    vxs_geometry *geometry = &volume->geometry;
    code_key(c, "input");
    code_text(c, &volume->input);
    code_text(c, &volume->file.format);
    code_count(c, &volume->file.is_wide);
    code_count(c, &volume->frame);
    code_key(c, "spacing");
    code_doubles(c, geometry->spacing, 3);
    code_optional_text(c, &geometry->unit);
    code_count_line(c, "affine", &geometry->affine_space);
    for (int row = 0; row < 3; row++)
        code_doubles(c, geometry->affine[row], 4);
    code_count_line(c, "rigid", &geometry->rigid_space);
    for (int row = 0; row < 3; row++)
        code_doubles(c, geometry->rigid[row], 4);
    code_key(c, "time");
    code_doubles(c, &geometry->time_step, 1);
    code_doubles(c, &geometry->time_origin, 1);
    code_optional_text(c, &geometry->time_unit);
    volume->file.geometry = geometry;
}

static void code_volume(coder *c, saved_volume *volume, stored_file *file)
{
    vxs_volume_desc *desc = &volume->desc;
    code_key(c, "volume");
    code_text(c, &desc->label);
    code_count(c, &desc->nx);
    code_count(c, &desc->ny);
    code_count(c, &desc->nz);
    code_count(c, &desc->channels);
    code_choice(c, type_names, &desc->type);
    for (int axis = 0; axis < 3; axis++)
        code_choice(c, boundary_names, &desc->boundary[axis]);
    code_bits(c, &desc->boundary_value, 1);
    code_file(c, file);
    if (c->out ? volume->input != NULL : is_next_line(c, "input"))
        code_input(c, volume);
}

static void code_picture(coder *c, picture_scale *picture)
{
    code_key(c, "picture");
    code_text(c, &picture->volume);
    code_text(c, &picture->name);
    code_choice(c, picture_kinds, &picture->kind);
    code_bits(c, picture->window, 2);
    code_bits(c, picture->opacity, 2);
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
    code_bits(c, &m->source, 1);
    code_count_line(c, "fast-math", &m->fast_math);
    code_key(c, "kernel");
    code_optional_text(c, &m->sequence);
    for (size_t i = 0; i < m->scalar_count; i++)
        code_scalar(c, &m->scalars[i]);
    for (size_t i = 0; i < m->volume_count; i++)
        code_volume(c, &m->volumes[i], &m->files[i]);
    for (size_t i = 0; i < m->picture_count; i++)
        code_picture(c, &m->pictures[i]);
}

// The whole ---------------------------------------------------------------------------------------

char *manifest_format(const manifest *m, size_t *length)
{
    char *text = NULL;
    coder c = {.out = open_memstream(&text, length)};
    if (!c.out)
        return NULL;
    manifest copy = *m;
    fprintf(c.out, "%s%d", magic, FORMAT_VERSION);
    code_manifest(&c, &copy);
    fputc('\n', c.out);
    const bool is_whole = fflush(c.out) == 0 && !ferror(c.out) &&
                          fprintf(c.out, LAST_LINE, checksum_add(0, text, *length)) > 0;
    if (fclose(c.out) == 0 && is_whole)
        return text;
    free(text);
    return NULL;
}

static size_t count_occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strchr(text, *part)); text++)
        count += strncmp(text, part, strlen(part)) == 0;
    return count;
}

static bool allocate_arrays(manifest *m)
{
    const size_t scalars = count_occurrences(m->text, "\nscalar ");
    m->volume_count = count_occurrences(m->text, "\nvolume ");
    m->picture_count = count_occurrences(m->text, "\npicture ");
    m->scalars = calloc(scalars + 1, sizeof *m->scalars);
    m->scalar_count = m->scalars ? scalars : 0;
    m->volumes = calloc(m->volume_count + 1, sizeof *m->volumes);
    m->files = calloc(m->volume_count + 1, sizeof *m->files);
    m->pictures = calloc(m->picture_count + 1, sizeof *m->pictures);
    return m->scalars && m->volumes && m->files && m->pictures;
}

static bool has_right_checksum(const char *text, size_t length)
{
    if (length < LAST_LINE_LENGTH)
        return false;
    char line[LAST_LINE_LENGTH + 1];
    length -= LAST_LINE_LENGTH;
    snprintf(line, sizeof line, LAST_LINE, checksum_add(0, text, length));
    return strcmp(text + length, line) == 0;
}

phrase manifest_parse(char *text, size_t length, manifest *out)
{
    *out = (manifest){.text = text};
    if (strncmp(text, magic, strlen(magic)) != 0)
        return (phrase){"it is damaged: it does not start as a manifest does"};
    coder c = {.next = text + strlen(magic), .line = 1};
    const unsigned long version = strtoul(c.next, &c.next, DECIMAL);
    phrase refusal = {""};
    if (version > FORMAT_VERSION) {
        snprintf(refusal.text, sizeof refusal.text,
                 "its format has version %lu, and voxslab %s reads up to %d; use a newer voxslab",
                 version, vxs_version(), FORMAT_VERSION);
        return refusal;
    }
    if (!has_right_checksum(text, length))
        return (phrase){"it is damaged: it was cut off or changed, and fails its checksum"};
    if (!allocate_arrays(out))
        return (phrase){"out of host memory"};
    c.has_failed = version == 0;
    code_manifest(&c, out);
    code_key(&c, "checksum");
    if (c.has_failed)
        snprintf(refusal.text, sizeof refusal.text, "it is damaged at line %zu", c.line);
    return refusal;
}

void manifest_free(manifest *m)
{
    for (size_t i = 0; m->text && i < m->scalar_count; i++)
        free(m->scalars[i].values);
    free(m->text);
    free(m->scalars);
    free(m->volumes);
    free(m->files);
    free(m->pictures);
}
