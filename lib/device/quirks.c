#include "device/quirks.h"

#include <stdlib.h>
#include <string.h>

static const struct known_quirk {
    const char *platform, *device; // Substrings of their names.
    unsigned long before;          // Only below this major version of the driver, unless 0.
    size_t flag;
    const char *description;
} known_quirks[] = {
    {"rusticl", "llvmpipe", 0, offsetof(vxs_quirks, short_loops),
     "All loops of a work-item together stop after 65535 iterations, without an error."},
    {"rusticl", "llvmpipe", 23, offsetof(vxs_quirks, doubled_local),
     "A kernel is said to need twice the local memory that it declares, so that is halved."},
    {"Oclgrind", "", 0, offsetof(vxs_quirks, untracked_fill),
     "Filled memory counts as uninitialised, so zeros are uploaded instead."},
    {"Oclgrind", "", 0, offsetof(vxs_quirks, lacks_llvm_abs),
     "It cannot run the llvm.abs that its optimiser makes, so programs avoid that form."},
    {"Portable Computing Language", "", 0, offsetof(vxs_quirks, late_binaries),
     "A binary takes a launch and a second compile, so only programs in steady use are cached."},
    {"Portable Computing Language", "", 6, offsetof(vxs_quirks, shared_kernels),
     "Queues that run one kernel can abort the process, so first launches wait for other queues."},
    {"NVIDIA CUDA", "", 0, offsetof(vxs_quirks, small_groups),
     "Every kernel is said to allow 256 work-items, though it runs the group that it requires."},
    {"Graphics", "Intel", 0, offsetof(vxs_quirks, loses_unrolling),
     "The compiler leaves some loops rolled and their arrays in memory, so programs avoid those."},
};

vxs_status vxs_quirks_find(const vxs_device_info *info, vxs_quirks *quirks, vxs_text *descriptions)
{
    const unsigned long major = strtoul(info->driver_version, NULL, 10);
    for (size_t i = 0; i < VXS_LENGTH(known_quirks); i++) {
        const struct known_quirk *quirk = &known_quirks[i];
        if (strstr(info->platform, quirk->platform) && strstr(info->name, quirk->device) &&
            (!quirk->before || major < quirk->before)) {
            *(bool *)((char *)quirks + quirk->flag) = true;
            vxs_text_format(descriptions, "%s\n", quirk->description);
        }
    }
    return vxs_text_status(descriptions);
}
