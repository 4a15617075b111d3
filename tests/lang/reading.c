#include "reading.h"

#include <stdio.h>
#include <string.h>

char last_warning[256];

static vxs_status read_file(const char *path, size_t limit, vxs_text *content)
{
    static const text_pair files[] = {
        {"dir/marked.h", "\xef\xbb\xbf#define MARKED 7\r\n"},
        {"dir/sub/outer.h", "#include \"inner.h\"\n"},
        {"dir/sub/inner.h", "__FILE__ __LINE__"},
        {"dir/once.h", "#pragma once\nonce\n"},
        {"dir/sub/../once.h", "#pragma once\nonce\n"},
        {"dir/ping.h", "#ifndef PING\n#define PING\n#include \"pong.h\"\nping\n#endif\n"},
        {"dir/pong.h", "#ifndef PONG\n#define PONG\n#include \"ping.h\"\npong\n#endif\n"},
        {"dir/a.h", "#include \"b.h\"\n"},
        {"dir/b.h", "#include \"a.h\"\n"},
        {"dir/open.h", "\n#if 1\n"},
        {"dir/close.h", "#endif\n"},
        {"dir/pragma.h", "\n#pragma voxslab size u=8x8x8"},
        {"dir/stencil.h", "\n\nstencil inner(out float u) {}\n"},
    };
    if (strcmp(path, "dir/huge.h") == 0)
        return vxs_fail(VXS_ERR_TOO_LARGE, "more than %zu bytes", limit);
    for (size_t i = 0; i < VXS_LENGTH(files); i++) {
        if (strcmp(files[i].given, path) == 0) {
            vxs_text_add(content, files[i].wanted);
            return VXS_OK;
        }
    }
    return VXS_ERR_NOT_FOUND;
}

static void keep_warning(void *user, uint32_t level, const char *message)
{
    (void)user;
    assert_int_equal(level, VXS_LOG_WARNING);
    snprintf(last_warning, sizeof last_warning, "%s", message);
}

const vxs_lang_environment test_reader = {
    .read_file = read_file,
    .dialect = {.extensions = "cl_khr_fp64  cl_khr_icd ",
                .opencl_version = 300,
                .has_images = true},
    .logger = {.callback = keep_warning},
};

vxs_unit *read_unit(const char *source)
{
    vxs_unit *unit;
    if (vxs_unit_read(&test_reader, "dir/t.cl", source, strlen(source), &unit) != VXS_OK)
        fail_msg("%.200s: %s", source, vxs_last_error());
    return unit;
}

void assert_refused(const char *source, const char *part)
{
    vxs_unit *unit;
    if (vxs_unit_read(&test_reader, "dir/t.cl", source, strlen(source), &unit) != VXS_ERR_COMPILE)
        fail_msg("not refused: %.200s", source);
    assert_null(unit);
    assert_contains(vxs_last_error(), part);
}

void assert_all_refused(const text_pair *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_refused(cases[i].given, cases[i].wanted);
}

void assert_emits(const char *source, const char *part)
{
    vxs_unit *unit = read_unit(source);
    vxs_text text = {0}, packed = {0};
    vxs_emit_stencil(unit, vxs_unit_function(unit, 0), false, &text);
    for (const char *at = text.data; *at; at++) {
        if (strncmp(at, "#line", strlen("#line")) == 0)
            at = strchr(at, '\n');
        vxs_text_append(&packed, at, *at != ' ' && *at != '\n');
    }
    assert_contains(vxs_text_string(&packed), part);
    vxs_text_free(&text);
    vxs_text_free(&packed);
    vxs_unit_destroy(unit);
}

void add_repeated(vxs_text *text, const char *part, int count)
{
    for (int i = 0; i < count; i++)
        vxs_text_add(text, part);
}
