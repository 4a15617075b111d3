// What the tests of the support library's files share.
#pragma once

#include <string.h>

#include "../common/common.h"
#include "support/file.h"

// A filter for vxs_folder_list() that takes all but "." and "..".
static inline bool is_entry(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

// Borrows the string. Valid until the next call.
static inline vxs_text *text_of(char *string)
{
    static vxs_text text;
    text = (vxs_text){.data = string, .length = strlen(string)};
    return &text;
}

static inline void assert_holds(const char *path, const char *expected)
{
    vxs_text content = {0};
    assert_ok(vxs_file_read(path, 100, &content));
    assert_string_equal(vxs_text_string(&content), expected);
    vxs_text_free(&content);
}
