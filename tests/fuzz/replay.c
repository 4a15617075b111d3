// Runs a fuzz target on each file of its corpus, so that what was once found stays mended.
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target.h"

#include <cmocka.h>

static void replay(const char *path)
{
    fprintf(stderr, "%s\n", path); // The target aborts on a fault.
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    const size_t size = (size_t)info.st_size;
    uint8_t *data = malloc(size); // No longer, so that ASan sees a read past the end.
    FILE *file = fopen(path, "rb");
    assert_true(data && file && fread(data, 1, size, file) == size);
    if (file)
        fclose(file);
    assert_int_equal(LLVMFuzzerTestOneInput(data, size), 0);
    free(data);
}

static void the_corpus_shows_no_fault(void **state)
{
    (void)state;
    glob_t files;
    assert_int_equal(chdir(CORPUS), 0);
    assert_int_equal(glob("*", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        replay(files.gl_pathv[i]);
    globfree(&files);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_corpus_shows_no_fault)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
