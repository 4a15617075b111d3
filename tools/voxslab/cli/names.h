/** The words for the library's constants. */
#pragma once

#include "support/types.h"

/** Each is indexed by the constant and ends with NULL. */
extern const char *const storage_names[], *const placement_names[];
extern const char *const page_names[], *const endian_names[], *const encoding_names[];
extern const char *const schedule_choices[]; /**< The schedules that a user can ask for. */

const char *const *type_choices(void); /**< In the order of vxs_type_at(). */
const char *schedule_name(uint32_t schedule);
const char *layout_name(uint32_t layout);
const char *device_type_name(uint32_t type);
