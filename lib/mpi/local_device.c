#include "mpi/local_device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/transport.h"
#include "support/text.h"

// Ranks get equal shares, so only devices like the best one are used. The same device seen through
// a second driver is excluded too.
static bool is_alike(const vxs_device_info *device, const vxs_device_info *best, const char *choice)
{
    const size_t length = strlen(choice);
    if (device == best)
        return true;
    if (device->type != best->type || strcmp(device->platform, best->platform) != 0)
        return false;
    if (length == 0)
        return strcmp(device->name, best->name) == 0;
    if (length <= 2 && strspn(choice, "0123456789") == length)
        return false;
    return vxs_equals_ignoring_case(choice, "gpu") || vxs_equals_ignoring_case(choice, "cpu") ||
           vxs_contains_ignoring_case(device->name, choice) ||
           vxs_contains_ignoring_case(device->platform, choice) ||
           vxs_contains_ignoring_case(device->platform_version, choice);
}

static vxs_status take_turn(const vxs_device_list *list, const vxs_device_info *best,
                            const char *choice, uint32_t place, char **out)
{
    uint32_t alike = 0;
    const vxs_device_info *device;
    for (size_t i = 0; (device = vxs_device_list_get(list, i)); i++)
        alike += is_alike(device, best, choice);
    if (alike <= 1)
        return VXS_OK;
    uint32_t index = 0;
    for (place %= alike; !is_alike(vxs_device_list_get(list, index), best, choice) || place-- > 0;)
        index++;
    char text[16];
    (void)snprintf(text, sizeof text, "%u", index);
    return (*out = vxs_string_copy(text)) ? VXS_OK : vxs_fail_memory();
}

static vxs_status deal(const char *items, uint32_t place, uint32_t count, char **out)
{
    uint32_t length = 1;
    for (const char *c = items; *c; c++)
        length += *c == ',';
    char *hand = calloc(strlen(items) + 2, 1), *end = hand;
    if (!hand)
        return vxs_fail_memory();
    *out = hand;
    for (uint32_t i = 0; i < length; i++) {
        items += strspn(items, " ");
        const size_t size = strcspn(items, ",");
        if (size == 0)
            return vxs_set_last_error(VXS_ERR_INVALID, "the list of devices has an empty place");
        if (i % count == place % length) {
            memcpy(end, items, size);
            end += size;
            *end++ = ',';
        }
        items += size + 1;
    }
    end[-1] = '\0';
    char *weight = strchr(hand, ',') ? NULL : strrchr(hand, '='); // One device needs none.
    if (weight)
        *weight = '\0';
    return VXS_OK;
}

vxs_status vxs_mpi_local_device(const char *choice, uint32_t place, uint32_t count, char **out)
{
    *out = NULL;
    if (count == 1)
        return VXS_OK;
    const char *given = choice && *choice ? choice : getenv("VOXSLAB_DEVICE");
    vxs_device_list *list;
    VXS_TRY(vxs_device_list_create(&list));
    const vxs_device_info *best;
    vxs_status status = vxs_device_list_find(list, choice, &best);
    if (status == VXS_OK) // A match is not a list, even if the name has a comma.
        status = take_turn(list, best, given ? given : "", place, out);
    else if (given && strchr(given, ','))
        status = deal(given, place, count, out);
    vxs_device_list_destroy(list);
    return status;
}
