#include <string.h>

#include "reading.h"

static void assert_translates(const char *program, const char *log, const char *wanted)
{
    vxs_text got = {0};
    vxs_translate_log(program, log, &got);
    assert_string_equal(vxs_text_string(&got), wanted);
    vxs_text_free(&got);
}

static void every_format_names_the_author(void **state)
{
    (void)state;
    static const char program[] = "prelude\n#line 7 \"f.cl\"\na\nb\n#line 30\nc\n"
                                  "#line 1 \"<voxslab>\"\nd\n#line 1 \"input.cl\"\ne\n";
    static const text_pair cases[] = {
        {"error: /tmp/x.cl:4:5: bad\n", "error: f.cl:8:5: bad\n"},
        {"<kernel>:6:5: error: bad", "f.cl:30:5: error: bad"},
        {"input.cl:3:1: error: bad", "f.cl:7:1: error: bad"},
        {"input.cl:1:1: error: bad", "input.cl:1:1: error: bad"},
        {"1:3:2: warning: odd", "f.cl:7:2: warning: odd"},
        {"error: f.cl:7:3 <Spelling=<voxslab>:1:9>: bad", "error: f.cl:7:3: bad"},
        {"f.cl:8:1: error: bad\n<voxslab>:1:2: note: from\n#define u\n  ^~\n1 error generated.\n",
         "f.cl:8:1: error: bad\n1 error generated.\n"},
        {"<kernel>:8:1: note: here\nf.cl:7:1: note: kept\n", "f.cl:7:1: note: kept\n"},
        {"<kernel>:8:1: error: ours", "<voxslab>:1:1: error: ours"},
        {"opencl-c.h:3:1: note: candidate\n x ? a:3:4;",
         "opencl-c.h:3:1: note: candidate\n x ? a:3:4;"},
        {"", ""},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++)
        assert_translates(program, cases[i].given, cases[i].wanted);
}

// Plays a compiler that ignores #line and finds fault with every "typo".
static void emitted_text_keeps_lines_and_columns(void **state)
{
    (void)state;
    static const char source[] = "#define BAD typo\n/*\n\n\n\n\n\n\n\n\n\n*/\n"
                                 "reach(1) stencil s(inout float u)\n{\n"
                                 "    for (;;) u += u(i,\n"
                                 "        typo, 0);\n"
                                 "BAD;\n}\n";
    vxs_unit *unit;
    assert_int_equal(vxs_unit_read(&test_reader, "my kernels/J\xc3\xb6rg \"\\.cl", source,
                                   strlen(source), &unit),
                     VXS_OK);
    vxs_text programs[2] = {{0}, {0}};
    vxs_emit_unit(unit, &programs[0]);
    vxs_emit_stencil(unit, vxs_unit_function(unit, 0), false, &programs[1]);
    for (size_t i = 0; i < VXS_LENGTH(programs); i++) {
        vxs_text log = {0};
        int line = 1, column = 1;
        for (const char *at = programs[i].data; *at; at++) {
            if (strncmp(at, "typo", 4) == 0)
                vxs_text_format(&log, "input.cl:%d:%d: error\n", line, column);
            line += *at == '\n';
            column = *at == '\n' ? 1 : column + 1;
        }
        assert_translates(programs[i].data, vxs_text_string(&log),
                          "my kernels/J\xc3\xb6rg \"\\.cl:16:9: error\n"
                          "my kernels/J\xc3\xb6rg \"\\.cl:17:1: error\n");
        vxs_text_free(&log);
        vxs_text_free(&programs[i]);
    }
    vxs_unit_destroy(unit);
}

static void a_long_log_stays_whole(void **state)
{
    (void)state;
    vxs_text log = {0};
    add_repeated(&log, "f.cl:1:1: error: bad\nsource\n^\n", 2000);
    assert_translates("#line 1 \"f.cl\"\nsource\n", log.data, log.data);
    vxs_text_free(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_names_the_author),
        cmocka_unit_test(emitted_text_keeps_lines_and_columns),
        cmocka_unit_test(a_long_log_stays_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
