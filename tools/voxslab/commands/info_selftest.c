// `voxslab info --selftest`: runs the self-test on each device and shows the results.
#include "cli/json.h"
#include "cli/phrase.h"
#include "cli/report.h"
#include "commands/info.h"
#include "selftest/selftest.h"

#include <inttypes.h>
#include <string.h>

// Drops the warning that vxs_step stands still, which one of the cases provokes on purpose.
static void log_but_for_step(void *common, uint32_t level, const char *message)
{
    if (!strstr(message, "vxs_step stands still"))
        options_context_desc(common).log(NULL, level, message);
}

// Returns why the device could not be tested, or NULL.
static const char *test_device(const vxs_device_info *device, const common_options *common,
                               selftest_result *result)
{
    const phrase index = phrase_of("%u", device->index);
    vxs_context_desc desc = options_context_desc(common);
    desc.device = index.text;
    desc.log = log_but_for_step;
    desc.log_user = (void *)common;
    if (selftest_run(desc, result) != VXS_OK)
        return vxs_last_error();
    return result->passed + result->failed == 0 ? "every comparison was skipped" : NULL;
}

static const char *verdict(const selftest_result *result, const char *error)
{
    if (error)
        return "not tested";
    return result->failed ? "failed" : "passed";
}

static void print_identity(const vxs_device_info *device)
{
    printf("%-4" PRIu32 "%s (%s)\n", device->index, device->name, device->platform);
    printf("    device    %s, %s\n", device->vendor, device->version);
    printf("    platform  %s\n", device->platform_version);
    printf("    driver    %s\n", device->driver_version);
    printf("    voxslab   %s\n", vxs_version());
    fflush(stdout); // If a driver crashes, this says which.
}

static void print_result(const selftest_result *result, const char *error)
{
    for (size_t i = 0; i < result->failure_count; i++)
        printf("    FAILED %s\n", result->failures[i]);
    if (error) {
        printf("    verdict   %s: %s\n", verdict(result, error), error);
        return;
    }
    printf("    digest    %016" PRIx64 "\n", result->digest);
    printf("    verdict   %s (%u right, %u wrong, %u skipped)\n", verdict(result, error),
           result->passed, result->failed, result->skipped);
}

static void result_json(json_writer *json, const vxs_device_info *device,
                        const selftest_result *result, const char *error)
{
    json_open_object(json, NULL);
    json_uint(json, "index", device->index);
    json_string(json, "name", device->name);
    json_string(json, "platform", device->platform);
    json_string(json, "vendor", device->vendor);
    json_string(json, "version", device->version);
    json_string(json, "platform_version", device->platform_version);
    json_string(json, "driver_version", device->driver_version);
    json_string(json, "verdict", verdict(result, error));
    if (!error)
        json_string(json, "digest", phrase_of("%016" PRIx64, result->digest).text);
    json_uint(json, "passed", result->passed);
    json_uint(json, "failed", result->failed);
    json_uint(json, "skipped", result->skipped);
    json_open_list(json, "failures");
    for (size_t i = 0; i < result->failure_count; i++)
        json_string(json, NULL, result->failures[i]);
    json_close(json);
    if (error)
        json_string(json, "error", error);
    json_close(json);
}

int info_selftest(const device_choice *devices, const common_options *common)
{
    json_writer json = {0};
    if (common->json) {
        json = json_begin(stdout);
        json_string(&json, "voxslab", vxs_version());
        json_open_list(&json, "devices");
    }
    size_t unsound = 0;
    for (size_t i = 0; i < devices->count; i++) {
        if (!common->json)
            print_identity(devices->items[i]);
        selftest_result result;
        const char *error = test_device(devices->items[i], common, &result);
        unsound += error || result.failed > 0;
        if (common->json)
            result_json(&json, devices->items[i], &result, error);
        else
            print_result(&result, error);
    }
    const phrase error =
        phrase_of("the self-test failed on %zu of %zu devices", unsound, devices->count);
    if (common->json) {
        json_close(&json);
        if (unsound)
            json_string(&json, "error", error.text);
        json_end(&json);
        report_as_json = false;
    }
    return unsound ? fail("%s", error.text) : EXIT_DONE;
}
