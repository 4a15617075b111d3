#include "commands/info.h"

#include "cli/report.h"
#include "commands/commands.h"

#include <stdlib.h>
#include <string.h>

#define STORAGE_NOT_CHOSEN UINT32_MAX

static vxs_status out_of_memory(void)
{
    vxs_set_last_error(VXS_ERR_NO_MEMORY, "out of host memory");
    return VXS_ERR_NO_MEMORY;
}

static vxs_status make_room_for_all(device_choice *devices)
{
    size_t count = 0;
    while (vxs_device_list_get(devices->list, count))
        count++;
    devices->items = calloc(count + 1, sizeof(const vxs_device_info *));
    return devices->items ? VXS_OK : out_of_memory();
}

bool info_has_device(const device_choice *devices, const vxs_device_info *device)
{
    for (size_t i = 0; i < devices->count; i++)
        if (devices->items[i] == device)
            return true;
    return false;
}

static vxs_status add_device(device_choice *devices, const char *choice)
{
    const vxs_device_info *device;
    const vxs_status status = vxs_device_list_find(devices->list, choice, &device);
    if (status == VXS_OK && !info_has_device(devices, device))
        devices->items[devices->count++] = device;
    return status;
}

// One place in a list: CHOICE or CHOICE=WEIGHT.
static vxs_status add_listed_device(device_choice *devices, const char *item)
{
    item += strspn(item, " ");
    char *choice = strndup(item, strcspn(item, ",="));
    if (!choice)
        return out_of_memory();
    const vxs_status status =
        *choice ? add_device(devices, choice)
                : vxs_set_last_error(VXS_ERR_INVALID, "the list of devices has an empty place");
    free(choice);
    return status;
}

// Names hold commas too, as in "gfx1030 (radeonsi, navi21)", so the whole text is tried first.
vxs_status info_find_devices(device_choice *devices, const char *choice)
{
    vxs_status status = make_room_for_all(devices);
    if (status != VXS_OK)
        return status;
    status = add_device(devices, choice);
    if (status == VXS_OK || !choice || !strchr(choice, ','))
        return status;
    do {
        status = add_listed_device(devices, choice);
        choice += strcspn(choice, ",");
    } while (status == VXS_OK && *choice++ == ',');
    return status;
}

static int choose_devices(device_choice *devices, const char *choice)
{
    if (vxs_device_list_create(&devices->list) != VXS_OK ||
        (choice ? info_find_devices(devices, choice) : make_room_for_all(devices)) != VXS_OK)
        return fail_library();
    while (!choice &&
           (devices->items[devices->count] = vxs_device_list_get(devices->list, devices->count)))
        devices->count++;
    return EXIT_DONE;
}

static int cover_devices(const common_options *common, bool selftest)
{
    device_choice devices = {0};
    int status = choose_devices(&devices, common->device);
    if (status == EXIT_DONE)
        status = (selftest ? info_selftest : info_devices)(&devices, common);
    free(devices.items);
    vxs_device_list_destroy(devices.list);
    return status;
}

static int dispatch(const command_line *line, job_options *options, common_options *common,
                    bool selftest)
{
    const bool fit = options->size[0] != 0;
    options->file = line->operands[0];
    options->plan_only = true;
    if (common->storage == STORAGE_NOT_CHOSEN)
        common->storage = fit && !options->file ? VXS_STORAGE_IMAGE : VXS_STORAGE_AUTO;

    if (fit && selftest)
        return fail_usage("give --fit or --selftest, not both");
    if (!fit && options->file)
        return fail_usage("unexpected argument '%s'; a file goes with --fit SIZE", options->file);
    if (!fit && line->group_option)
        return fail_usage("--%s goes with --fit SIZE", line->group_option);
    return fit ? info_fit(options, common) : cover_devices(common, selftest);
}

int info_command(int argc, char **argv)
{
    common_options common = {.storage = STORAGE_NOT_CHOSEN};
    bool selftest = false;
    job_options options;
    job_options_init(&options);
    const option table[] = {
        {"fit", "SIZE", read_size, options.size,
         .help = "plan a texture, or a run of FILE.cl; allocates nothing"},
        {"selftest", .target = &selftest, .help = "compare each device with a C reference"},
        {0},
    };
    command_line line = {
        .usage = "info [--selftest | --fit SIZE [FILE.cl]] [OPTION...]",
        .summary = "Lists the OpenCL devices, their limits and the largest volumes they hold.\n"
                   "--verbose shows all that is known, and so does --device for those it names.",
        .options = table,
        .group_title = "With --fit (all but --channels and --store need FILE.cl)",
        .group = options.table,
        .max_operands = 1,
    };
    int status;
    if (options_parse(&line, &common, argc, argv, &status))
        status = dispatch(&line, &options, &common, selftest);
    job_options_free(&options);
    return status;
}
