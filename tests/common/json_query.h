// Looks into the program's JSON. Each call fails the test unless `text` is one valid object.
#ifndef VOXSLAB_TESTS_JSON_QUERY_H
#define VOXSLAB_TESTS_JSON_QUERY_H

// The value at a path such as "devices.0.name", as written; "" if there is none. Valid until the
// next call.
const char *json_at(const char *text, const char *path);

// Fails the test if the value is not a number.
double json_number_at(const char *text, const char *path);

#define assert_json(text, path, value) assert_string_equal(json_at(text, path), value)

#endif
