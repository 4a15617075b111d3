#include "cli/names.h"

const char *const storage_names[] = {"auto", "image", "strip", "buffer", NULL};
const char *const placement_names[] = {"whole", "split", "streamed", NULL};
const char *const schedule_choices[] = {"auto", "direct", "vector", "rows", NULL};
const char *const page_names[] = {"auto", "slices", "frames", "channels", NULL};
const char *const endian_names[] = {"little", "big", NULL};
const char *const encoding_names[] = {"auto", "raw", "compressed", "text", NULL};

const char *const *type_choices(void)
{
    static const char *names[32];
    for (size_t i = 0; i + 1 < VXS_LENGTH(names) && vxs_type_at(i); i++)
        names[i] = vxs_type_at(i)->name;
    return names;
}

const char *schedule_name(uint32_t schedule)
{
    if (schedule == VXS_SCHEDULE_FUSED)
        return "fused";
    if (schedule == VXS_SCHEDULE_ONCE)
        return "once";
    return schedule <= VXS_SCHEDULE_ROWS ? schedule_choices[schedule] : "plain";
}

const char *layout_name(uint32_t layout)
{
    return layout == VXS_LAYOUT_STRIP ? "strip" : layout == VXS_LAYOUT_TILED ? "tiled" : "buffer";
}

const char *device_type_name(uint32_t type)
{
    return type == VXS_DEVICE_GPU ? "gpu" : type == VXS_DEVICE_CPU ? "cpu" : "other";
}
