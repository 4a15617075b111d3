// Numbers as text, whatever the locale.
#pragma once

#include "io/bytes/messages.h"

enum { VXS_NUMBER_SIZE = 32 };

// As strtod(). `*end` is `text` if no number starts there.
double vxs_number_parse(const char *text, const char **end);

// Both give the shortest text that reads back as the same value, and return `text`.
const char *vxs_number_print(double value, char text[VXS_NUMBER_SIZE]);
const char *vxs_number_print_float(float value, char text[VXS_NUMBER_SIZE]);
