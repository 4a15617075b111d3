// What the layer's files share.
#pragma once

#include <CL/cl_ext.h>
#include <CL/cl_layer.h>

#include "layer.h"

// The driver, or the next layer.
extern const cl_icd_dispatch *next;

// ledger.c keeps `layer`'s counts. It is thread-safe.

// Counts a call, and returns the error that it is to fail with, if any.
cl_int begin_call(const char *name);
cl_int begin_command(const char *name);

// Records a broken rule, and returns `error`.
cl_int violate(const char *rule, cl_int error);

// Each accepts NULL. `add_object` and `add_memory` return the handle.
void *add_object(void *handle);
void *add_memory(void *handle, uint64_t bytes, uint64_t width);
void add_command(cl_event event, bool has_failed);

// Takes the device memory of an object that has none yet. Accepts NULL.
cl_int allocate(cl_mem memory);

// False if no reference to the object is held.
bool count_reference(void *handle, int change);

bool has_failed(cl_event event);

// The event was said to be complete.
void note_poll(cl_event event);

// NULL stands for every command.
void note_wait(cl_event event);

// Answers a clGet*Info() call.
cl_int answer(const void *given, size_t given_size, size_t size, void *value, size_t *size_ret);

// limits.c

void lower_device_answer(cl_device_info param, size_t size, void *value);
cl_int answer_extensions(cl_device_id device, size_t size, void *value, size_t *size_ret);
void lower_kernel_answer(cl_kernel_work_group_info param, void *value);
cl_int check_allocation(uint64_t bytes, cl_mem_flags flags);
cl_int check_image(const cl_image_desc *image);
cl_int check_launch(cl_kernel kernel, cl_uint axes, const size_t *group);

// Each fills its entries of the table.
void hook_devices(cl_icd_dispatch *table);
void hook_objects(cl_icd_dispatch *table);
void hook_commands(cl_icd_dispatch *table);

#define EXPAND(...) __VA_ARGS__

#define INSTALL(name, ...) table->name = hook_##name;

// Fails a call that returns a handle.
static inline void *refuse(cl_int error, cl_int *error_ret)
{
    if (error_ret)
        *error_ret = error;
    return NULL;
}
