#include "cli/profile.h"

#include "cli/names.h"

#include <inttypes.h>
#include <string.h>

static double billions_a_second(uint64_t count, double seconds)
{
    return seconds > 0 ? 1e-9 * (double)count / seconds : 0;
}

void profile_print(vxs_context *ctx)
{
    const vxs_profile_info *entry;
    int width = (int)strlen("kernel");
    double total = 0;
    for (size_t i = 0; (entry = vxs_context_profile(ctx, i)); i++) {
        const int length = (int)strlen(entry->name);
        width = length > width ? length : width;
        total += entry->seconds;
    }
    printf("\n%-*s %9s %9s %10s %6s %10s %9s %9s\n", width, "kernel", "launches", "runs", "seconds",
           "share", "moved", "GB/s", "Gvoxel/s");
    for (size_t i = 0; (entry = vxs_context_profile(ctx, i)); i++)
        printf("%-*s %9" PRIu64 " %9" PRIu64 " %10.6f %5.1f%% %10s %9.1f %9.2f\n", width,
               entry->name, entry->launches, entry->runs, entry->seconds,
               total > 0 ? 100 * entry->seconds / total : 0, bytes_text(entry->bytes).text,
               billions_a_second(entry->bytes, entry->seconds),
               billions_a_second(entry->voxels, entry->seconds));
}

void profile_json(json_writer *json, vxs_context *ctx)
{
    const vxs_profile_info *entry;
    json_open_list(json, "profile");
    for (size_t i = 0; (entry = vxs_context_profile(ctx, i)); i++) {
        json_open_object(json, NULL);
        json_string(json, "name", entry->name);
        json_uint(json, "launches", entry->launches);
        json_uint(json, "runs", entry->runs);
        json_uint(json, "voxels", entry->voxels);
        json_uint(json, "bytes", entry->bytes);
        json_number(json, "seconds", entry->seconds);
        json_close(json);
    }
    json_close(json);
}
