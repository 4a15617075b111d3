// The command line of `voxslab info`.
#include "commands/info.h"

#include "cli/report.h"
#include "commands/commands.h"

#include <stdlib.h>
#include <string.h>

#define STORAGE_NOT_CHOSEN UINT32_MAX

enum { DEFAULT_TIMEOUT_SECONDS = 20, MAX_TIMEOUT_SECONDS = 3600 };

static int report_devices(const common_options *common, bool selftest, driver_search *search)
{
    const char *hidden = vxs_text_string(&search->notes);
    vxs_device_list *list;
    const vxs_status listed = vxs_device_list_create(&list);
    info_end_search(search);
    device_choice devices = {0};
    int status;
    if (listed != VXS_OK || info_find_devices(list, common->device, &devices) != VXS_OK) {
        status = fail("%s%s%s", hidden, *hidden ? "Apart from that, " : "", vxs_last_error());
    } else if (selftest) {
        if (*hidden)
            report_warning("%.*s", (int)strlen(hidden) - 1, hidden);
        status = info_selftest(&devices, common);
    } else {
        status = info_devices(list, &devices, hidden, common);
    }
    free(devices.items);
    vxs_device_list_destroy(list);
    return status;
}

static void list_devices(const void *common)
{
    report_devices(common, false, &(driver_search){0});
}

static int report_working_devices(const common_options *common, bool selftest, uint32_t timeout)
{
    driver_search search = {.list = list_devices, .user = common, .seconds = timeout};
    int status;
    if (info_hide_faulty_drivers(&search) == VXS_OK) {
        status = report_devices(common, selftest, &search);
    } else {
        info_end_search(&search);
        status = fail_library();
    }
    vxs_text_free(&search.notes);
    return status;
}

static int dispatch(const command_line *line, job_options *options, common_options *common,
                    bool selftest, uint32_t timeout)
{
    const bool fit = options->desc.size[0] != 0;
    options->desc.program = line->operands[0];
    options->desc.plan_only = true;
    if (common->storage == STORAGE_NOT_CHOSEN)
        common->storage = fit && !options->desc.program ? VXS_STORAGE_IMAGE : VXS_STORAGE_AUTO;

    if (fit && selftest)
        return fail_usage("give --fit or --selftest, not both");
    if (!fit && options->desc.program)
        return fail_usage("unexpected argument '%s'; a file goes with --fit SIZE",
                          options->desc.program);
    if (!fit && (line->group_option || options->sizes))
        return fail_usage("--%s goes with --fit SIZE",
                          options->sizes ? "size" : line->group_option);
    return fit ? info_fit(options, common) : report_working_devices(common, selftest, timeout);
}

int info_command(int argc, char **argv)
{
    common_options common = {.storage = STORAGE_NOT_CHOSEN};
    bool selftest = false;
    uint32_t timeout = DEFAULT_TIMEOUT_SECONDS;
    job_options options;
    job_options_init(&options);
    const option table[] = {
        {"fit", "SIZE", read_size, options.desc.size,
         .help = "check whether a texture, or a run of FILE.cl, would fit"},
        {"size", "NAME=SIZE", read_setting, &options.sizes,
         .help = "with FILE.cl: one volume's size, or /2 for half of SIZE"},
        {"selftest", .target = &selftest, .help = "test each device against reference code in C"},
        {"timeout", "SECONDS", read_uint32, &timeout, .max = MAX_TIMEOUT_SECONDS,
         .help = "skip a driver that takes longer to answer; default: 20"},
        {0},
    };
    command_line line = {
        .usage = "info [--selftest | --fit SIZE [FILE.cl]] [OPTION...]",
        .summary = "Lists the OpenCL devices, their limits and the largest volumes they hold.\n"
                   "Use --verbose for full details of all devices, or --device for those of one.",
        .options = table,
        .group_title = "With --fit (all but --channels and --store need FILE.cl)",
        .group = options.table,
        .max_operands = 1,
    };
    int status;
    if (options_parse(&line, &common, argc, argv, &status))
        status = dispatch(&line, &options, &common, selftest, timeout);
    return status;
}
