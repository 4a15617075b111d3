// `voxslab info`: the devices as a short list, in full, or as JSON.
#include "cli/json.h"
#include "cli/names.h"
#include "cli/phrase.h"
#include "cli/report.h"
#include "commands/info.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_WIDTH = 14, INDENT = 4, LINE_WIDTH = 80, STORAGES = 3, PRESETS = 2 };
static const uint32_t storages[STORAGES] = {VXS_STORAGE_STRIP, VXS_STORAGE_IMAGE,
                                            VXS_STORAGE_BUFFER};
static const struct preset {
    const char *key, *title;
    uint32_t channels;
} presets[PRESETS] = {{"float32", "float32", 1}, {"rgba_float32", "RGBA float32", 4}};

typedef struct device_report {
    const vxs_device_info *device; // With the limits in force, if it could be opened.
    bool is_default;
    const char *error;
    uint32_t cubes[PRESETS][STORAGES]; // The longest side; 0 where nothing fits.
} device_report;

static bool has_device(const device_choice *devices, const vxs_device_info *device)
{
    for (size_t i = 0; i < devices->count; i++)
        if (devices->items[i] == device)
            return true;
    return false;
}

static vxs_status add_device(const vxs_device_list *list, const char *choice, device_choice *out)
{
    // `items` has a spare element, so a device that is already listed can be stored before it is
    // dropped.
    VXS_TRY(vxs_device_list_find(list, choice, &out->items[out->count]));
    out->count += !has_device(out, out->items[out->count]);
    return VXS_OK;
}

vxs_status info_find_devices(const vxs_device_list *list, const char *choice, device_choice *out)
{
    size_t count = 0;
    while (vxs_device_list_get(list, count))
        count++;
    *out = (device_choice){.items = calloc(count + 1, sizeof(const vxs_device_info *))};
    if (!out->items)
        return vxs_fail_memory();
    for (; !choice && out->count < count; out->count++)
        out->items[out->count] = vxs_device_list_get(list, out->count);
    // Names hold commas too, as in "gfx1030 (radeonsi, navi21)", so the whole text is tried first.
    const vxs_status status = choice ? add_device(list, choice, out) : VXS_OK;
    if (status == VXS_OK || !strchr(choice, ','))
        return status;
    do {
        choice += strspn(choice, " ");
        const int length = (int)strcspn(choice, ",="); // A weight may follow.
        if (length == 0)
            return vxs_fail(VXS_ERR_INVALID, "the list of devices has an empty place");
        VXS_TRY(add_device(list, phrase_of("%.*s", length, choice).text, out));
        choice += strcspn(choice, ",");
    } while (*choice++ == ',');
    return VXS_OK;
}

// Finds the side by bisection with vxs_volume_create(), so that the answer always matches the
// planner's. Creating a volume allocates no voxels.
static uint32_t largest_cube(vxs_context *ctx, uint32_t storage, uint32_t channels)
{
    uint32_t fits = 0, too_large = (uint32_t)cbrt((double)vxs_context_device(ctx)->max_memory) + 1;
    while (too_large - fits > 1) {
        const uint32_t side = fits + (too_large - fits) / 2;
        vxs_volume *volume;
        const vxs_volume_desc *desc = VXS_VOLUME_DESC(.nx = side, .ny = side, .nz = side,
                                                      .channels = channels, .storage = storage);
        if (vxs_volume_create(ctx, desc, &volume) == VXS_OK)
            fits = side;
        else
            too_large = side;
        vxs_volume_destroy(volume);
    }
    return fits;
}

// Returns the context that `s` points into, or NULL with the reason in `s`.
static vxs_context *open_device(device_report *s, const common_options *common)
{
    const phrase index = phrase_of("%u", s->device->index);
    vxs_context_desc desc = options_context_desc(common);
    desc.device = index.text;
    desc.keep_whole = true; // Split volumes have no largest size.
    desc.log = NULL;
    vxs_context *ctx;
    if (vxs_context_create(&desc, &ctx) != VXS_OK) {
        s->error = vxs_last_error();
        return NULL;
    }
    s->device = vxs_context_device(ctx);
    for (int p = 0; p < PRESETS; p++)
        for (int i = 0; i < STORAGES; i++)
            s->cubes[p][i] = largest_cube(ctx, storages[i], presets[p].channels);
    return ctx;
}

// Starts a line with its label.
#define print_row(label, ...)                                                                      \
    (printf("%*s%-*s", INDENT, "", LABEL_WIDTH, label), printf(__VA_ARGS__))

// Fills lines with the words of a list, or gives each part a line of its own.
static void print_list(const char *label, const char *text, const char *separator)
{
    const bool one_a_line = *separator == '\n';
    size_t used = 0;
    print_row(label, "%s", "");
    while (*(text += strspn(text, separator))) {
        const size_t length = strcspn(text, separator);
        if (used && (one_a_line || INDENT + LABEL_WIDTH + used + 1 + length > LINE_WIDTH)) {
            printf("\n%*s", INDENT + LABEL_WIDTH, "");
            used = 0;
        }
        printf("%s%.*s", used ? " " : "", (int)length, text);
        used += length + (used > 0);
        text += length;
    }
    puts(used ? "" : "none");
}

static void print_cubes(const device_report *s)
{
    for (int p = 0; p < PRESETS; p++) {
        print_row(p ? "" : "largest cube", "%s:", presets[p].title);
        for (int i = 0; i < STORAGES; i++)
            printf(s->cubes[p][i] ? "%s %s %u^3" : "%s %s none", i ? "," : "",
                   storage_names[storages[i]], s->cubes[p][i]);
        putchar('\n');
    }
}

static void print_details(const vxs_device_info *d)
{
    print_list("vendor", d->vendor, "\n");
    print_list("version", d->version, "\n");
    print_list("language", d->language_version, "\n");
    print_list("platform", d->platform_version, "\n");
    print_row("compute", "%" PRIu32 " units at %" PRIu32 " MHz\n", d->compute_units, d->clock_mhz);
    print_row("groups", "%" PRIu64 " work-items, at most %" PRIu64 "x%" PRIu64 "x%" PRIu64 "\n",
              d->max_group, d->max_group_axis[0], d->max_group_axis[1], d->max_group_axis[2]);
    print_row("fast memory", "%s local, %s constant, %s cache\n", bytes_text(d->local_memory).text,
              bytes_text(d->constant_memory).text, bytes_text(d->cache_size).text);
    print_list("image formats", d->image_formats, " ");
    print_list("quirks", d->quirks, "\n");
    print_list("extensions", d->extensions, " ");
}

static void print_text(const device_report *s, bool in_full)
{
    const vxs_device_info *d = s->device;
    printf("%-*" PRIu32 "%s (%s%s)\n", INDENT, d->index, d->name, device_type_name(d->type),
           s->is_default ? ", default" : "");
    print_row("driver", "%s %s\n", d->platform, d->driver_version);
    print_row("memory", "%s, at most %s an allocation\n", bytes_text(d->max_memory).text,
              bytes_text(d->max_alloc).text);
    print_row("images", d->max_image_width ? "up to %" PRIu64 "x%" PRIu64 " texels\n" : "none\n",
              d->max_image_width, d->max_image_height);
    print_row("features", "float64 %s, sub-groups %s, external memory %s\n",
              d->has_float64 ? "yes" : "no", d->has_sub_groups ? "yes" : "no",
              *d->external_memory ? d->external_memory : "no");
    if (s->error)
        print_list("cannot open", s->error, "\n");
    else
        print_cubes(s);
    if (in_full)
        print_details(d);
    putchar('\n');
}

static void limits_json(json_writer *json, const vxs_device_info *d)
{
    json_uint(json, "compute_units", d->compute_units);
    json_uint(json, "clock_mhz", d->clock_mhz);
    json_uint(json, "max_memory", d->max_memory);
    json_uint(json, "max_alloc", d->max_alloc);
    json_uint(json, "local_memory", d->local_memory);
    json_uint(json, "constant_memory", d->constant_memory);
    json_uint(json, "cache_size", d->cache_size);
    json_uint(json, "max_image_width", d->max_image_width);
    json_uint(json, "max_image_height", d->max_image_height);
    json_uint(json, "max_group", d->max_group);
    json_open_list(json, "max_group_axis");
    for (int axis = 0; axis < 3; axis++)
        json_uint(json, NULL, d->max_group_axis[axis]);
    json_close(json);
}

static void cubes_json(json_writer *json, const device_report *s)
{
    json_open_object(json, "largest_cube");
    for (int p = 0; p < PRESETS; p++) {
        json_open_object(json, presets[p].key);
        for (int i = 0; i < STORAGES; i++)
            json_uint(json, storage_names[storages[i]], s->cubes[p][i]);
        json_close(json);
    }
    json_close(json);
}

static void device_json(json_writer *json, const device_report *s)
{
    const vxs_device_info *d = s->device;
    json_open_object(json, NULL);
    json_uint(json, "index", d->index);
    json_string(json, "name", d->name);
    json_string(json, "type", device_type_name(d->type));
    json_bool(json, "default", s->is_default);
    json_string(json, "vendor", d->vendor);
    json_string(json, "version", d->version);
    json_string(json, "driver_version", d->driver_version);
    json_string(json, "language_version", d->language_version);
    json_string(json, "platform", d->platform);
    json_string(json, "platform_version", d->platform_version);
    limits_json(json, d);
    json_bool(json, "float64", d->has_float64);
    json_bool(json, "sub_groups", d->has_sub_groups);
    json_split(json, "external_memory", d->external_memory, ' ');
    if (s->error)
        json_string(json, "error", s->error);
    else
        cubes_json(json, s);
    json_split(json, "image_formats", d->image_formats, ' ');
    json_split(json, "quirks", d->quirks, '\n');
    json_split(json, "extensions", d->extensions, ' ');
    json_close(json);
}

static void print_notes(const char *notes, bool in_full)
{
    if (*notes)
        printf("Left out:\n%s\n", notes);
    if (!in_full)
        puts("--verbose adds versions, group limits, image formats, quirks and extensions.");
}

int info_devices(const vxs_device_list *list, const device_choice *devices, const char *hidden,
                 const common_options *common)
{
    device_choice preferred;
    const char *choice = getenv("VOXSLAB_DEVICE");
    if (info_find_devices(list, choice ? choice : "", &preferred) != VXS_OK)
        report_warning("there is no default device: %s", vxs_last_error());
    const bool in_full = common->verbose || common->device;
    json_writer json = {0};
    if (common->json) {
        json = json_begin(stdout);
        json_open_list(&json, "devices");
    }
    for (size_t i = 0; i < devices->count; i++) {
        device_report s = {.device = devices->items[i],
                           .is_default = has_device(&preferred, devices->items[i])};
        vxs_context *ctx = open_device(&s, common);
        if (common->json)
            device_json(&json, &s);
        else
            print_text(&s, in_full);
        vxs_context_destroy(ctx);
    }
    free(preferred.items);

    vxs_text notes = {0};
    vxs_text_format(&notes, "%s%s", hidden, vxs_device_list_notes(list));
    if (common->json) {
        json_close(&json);
        json_string(&json, "loader", vxs_device_list_loader(list));
        json_split(&json, "notes", vxs_text_string(&notes), '\n');
        json_end(&json);
    } else {
        printf("Loader: %s\n\n", vxs_device_list_loader(list));
        print_notes(vxs_text_string(&notes), in_full);
    }
    vxs_text_free(&notes);
    return EXIT_DONE;
}
