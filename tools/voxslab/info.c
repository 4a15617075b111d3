#include "info.h"

#include "commands.h"
#include "report.h"

#define STORAGE_NOT_CHOSEN UINT32_MAX

static int choose_devices(device_choice *devices, const char *choice)
{
    if (vxs_device_list_create(&devices->list) != VXS_OK)
        return fail_library();
    if (!choice) {
        while (vxs_device_list_get(devices->list, devices->end))
            devices->end++;
        return EXIT_DONE;
    }
    const vxs_device_info *device;
    if (vxs_device_list_find(devices->list, choice, &device) != VXS_OK)
        return fail_library();
    devices->first = device->index;
    devices->end = devices->first + 1;
    return EXIT_DONE;
}

static int cover_devices(const common_options *common, bool selftest)
{
    device_choice devices = {0};
    int status = choose_devices(&devices, common->device);
    if (status == EXIT_DONE)
        status = (selftest ? info_selftest : info_devices)(&devices, common);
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
                   "--verbose shows all that is known, and so does --device for one device.",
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
