#include "cli/file_options.h"

const char *const page_names[] = {"auto", "slices", "frames", "channels", NULL};
const char *const endian_names[] = {"little", "big", NULL};
const char *const encoding_names[] = {"auto", "raw", "compressed", "text", NULL};
