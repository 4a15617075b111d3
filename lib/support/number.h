// Numbers as text, with a decimal point in every locale.
#pragma once

// As strtod() and strtof(). `*end` is `text` if no number starts there.
double vxs_parse_double(const char *text, const char **end);
float vxs_parse_float(const char *text, const char **end);

// The shortest text that reads back as the same value, returned by value for use in a message.
enum { VXS_NUMBER_SIZE = 32 };
typedef struct vxs_number_text {
    char text[VXS_NUMBER_SIZE];
} vxs_number_text;
vxs_number_text vxs_double_text(double value);
vxs_number_text vxs_float_text(float value);
