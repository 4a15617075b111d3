// tifffile's description: a JSON object with the array's shape, or in old files "shape=(...)".
#include <string.h>

#include "io/formats/tiff/description.h"

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

// `text` is at the opening quote.
static const char *read_string(const char *text, char out[VXS_UNIT_SIZE])
{
    text = vxs_tiff_parse_text(text + 1, "\"", out);
    return text + (*text == '"');
}

// Stops at the comma or brace that ends the value.
static const char *skip_value(const char *text)
{
    char ignored[VXS_UNIT_SIZE];
    for (size_t depth = 0; *text && (depth > 0 || !strchr(",}]", *text));) {
        depth += *text == '{' || *text == '[';
        depth -= *text == '}' || *text == ']';
        text = *text == '"' ? read_string(text, ignored) : text + 1;
    }
    return text;
}

// Where the value of the outermost object's member starts; "" if there is none.
static const char *find(const char *text, const char *key)
{
    for (char before = '{'; *text == before; before = ',') {
        char name[VXS_UNIT_SIZE];
        text = skip_space(text + 1);
        if (*text != '"')
            break;
        text = skip_space(read_string(text, name));
        if (*text != ':')
            break;
        text = skip_space(text + 1);
        if (strcmp(name, key) == 0)
            return text;
        text = skip_value(text);
    }
    return "";
}

static void find_string(const char *text, const char *key, char out[VXS_UNIT_SIZE])
{
    const char *value = find(text, key);
    *out = '\0';
    if (*value == '"')
        read_string(value, out);
}

// Returns the rank, or 0 if this is not a list of counts.
static size_t read_shape(const char *text, vxs_tiff_axis array[VXS_TIFF_MAX_AXES])
{
    if (*text != '[' && *text != '(')
        return 0;
    size_t rank = 0;
    do {
        const char *start = skip_space(text + 1);
        const uint64_t length = vxs_tiff_parse_count(start, &text);
        if (text == start)
            break;
        if (rank == VXS_TIFF_MAX_AXES)
            return 0;
        array[rank++] = (vxs_tiff_axis){'?', length};
        text = skip_space(text + (*text == 'L')); // Python 2 marks long integers.
    } while (*text == ',');
    return *text == ']' || *text == ')' ? rank : 0;
}

static void name_axes(const char *names, vxs_tiff_axis *array, size_t rank)
{
    static const char given[] = "XYZCTSxyzcts", ours[] = "XYZCTCXYZCTC";
    if (strlen(names) != rank)
        return;
    for (size_t i = 0; i < rank; i++) {
        const char *known = strchr(given, names[i]);
        if (known)
            array[i].name = ours[known - given];
    }
}

void vxs_tiff_parse_shaped(const char *text, const vxs_tiff_kind *kind, uint32_t channels,
                           vxs_tiff_description *out)
{
    *out = (vxs_tiff_description){0};
    text = skip_space(text);
    vxs_tiff_axis array[VXS_TIFF_MAX_AXES];
    const size_t rank = read_shape(
        vxs_starts_ignoring_case(text, "shape=") ? text + 6 : find(text, "shape"), array);
    if (rank == 0)
        return;
    char names[VXS_UNIT_SIZE] = "";
    find_string(text, "axes", names);
    name_axes(names, array, rank);
    out->author = "tifffile";
    vxs_tiff_description_fit(out, array, rank, kind, channels);
    out->has_one_directory = vxs_starts_ignoring_case(find(text, "truncated"), "true");

    // People pass tifffile the keys of an ImageJ description without asking for one.
    static const char *const unit_keys[] = {"unit", "yunit", "zunit"};
    for (size_t axis = 0; axis < 3; axis++) {
        const char *unit = find(text, unit_keys[axis]);
        vxs_tiff_parse_unit(*unit == '"' ? unit + 1 : "", "\"", out->units[axis]);
    }
    out->spacing[2] = vxs_tiff_parse_real(find(text, "spacing"));
    out->uses_resolution = *out->units[0] || out->spacing[2] != 0;
    out->time_step = vxs_tiff_parse_real(find(text, "finterval"));
    find_string(text, "tunit", out->time_unit);
}
