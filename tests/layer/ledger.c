// Counts calls, references, memory and commands.
#include <pthread.h>
#include <string.h>

#include "parts.h"

enum { MAX_OBJECTS = 4096 };

typedef struct object {
    void *handle;
    uint64_t references, bytes;
    uint64_t command; // An event's, counted from 1.
    bool is_allocated, has_failed, is_awaited;
} object;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static object objects[MAX_OBJECTS];
static size_t object_count;
static uint64_t commands, awaited_commands;
static cl_event merely_polled;

static void raise_to(uint64_t *peak, uint64_t value)
{
    if (value > *peak)
        *peak = value;
}

static object *find(const void *handle)
{
    for (size_t i = 0; i < object_count; i++)
        if (objects[i].handle == handle)
            return &objects[i];
    return NULL;
}

cl_int begin_call(const char *name)
{
    layer_faults *faults = &layer.faults;
    cl_int error = CL_SUCCESS;
    pthread_mutex_lock(&lock);
    layer.record.calls++;
    if (faults->countdown && (!faults->matching || strstr(name, faults->matching)) &&
        --faults->countdown == 0) {
        layer.record.failed_call = name;
        error = faults->error ? faults->error : CL_OUT_OF_RESOURCES;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

cl_int begin_command(const char *name)
{
    const cl_int error = begin_call(name);
    if (merely_polled)
        violate("a command relies on an event that was only asked about", error);
    if (layer.faults.is_lost)
        return CL_OUT_OF_RESOURCES;
    const bool uses_memory = !strstr(name, "WithWaitList");
    return layer.faults.hollow_memory && uses_memory ? CL_MEM_OBJECT_ALLOCATION_FAILURE : error;
}

cl_int violate(const char *rule, cl_int error)
{
    pthread_mutex_lock(&lock);
    layer.record.violation = rule;
    pthread_mutex_unlock(&lock);
    return error;
}

static void insert(object added)
{
    if (!added.handle)
        return;
    if (object_count == MAX_OBJECTS) {
        layer.record.violation = "more objects than the layer can count";
        return;
    }
    added.references = 1;
    objects[object_count++] = added;
    raise_to(&layer.record.peak_references, ++layer.references);
}

void *add_memory(void *handle, uint64_t bytes, uint64_t width)
{
    pthread_mutex_lock(&lock);
    insert((object){.handle = handle, .bytes = bytes});
    raise_to(&layer.record.widest_image, handle ? width : 0);
    pthread_mutex_unlock(&lock);
    return handle;
}

void *add_object(void *handle)
{
    return add_memory(handle, 0, 0);
}

void add_command(cl_event event, bool has_failed)
{
    pthread_mutex_lock(&lock);
    insert((object){.handle = event, .command = ++commands, .has_failed = has_failed});
    raise_to(&layer.record.peak_depth, commands - awaited_commands);
    pthread_mutex_unlock(&lock);
}

cl_int allocate(cl_mem memory)
{
    pthread_mutex_lock(&lock);
    object *found = memory ? find(memory) : NULL;
    const bool is_new = found && found->bytes && !found->is_allocated;
    const uint64_t limit = layer.limits.max_memory,
                   wanted = is_new ? layer.bytes + found->bytes : 0;
    const bool fits = !is_new || !limit || wanted + layer.habits.taken_memory <= limit;
    if (is_new && fits) {
        found->is_allocated = true;
        raise_to(&layer.record.peak_bytes, layer.bytes = wanted);
    }
    layer.record.shortages += !fits;
    if (!fits && wanted > limit)
        layer.record.violation = "the limit on memory";
    pthread_mutex_unlock(&lock);
    return fits ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

bool count_reference(void *handle, int change)
{
    pthread_mutex_lock(&lock);
    object *found = find(handle);
    if (found) {
        found->references += change;
        raise_to(&layer.record.peak_references, layer.references += change);
        if (found->references == 0) {
            layer.bytes -= found->is_allocated ? found->bytes : 0;
            *found = objects[--object_count];
        }
    }
    pthread_mutex_unlock(&lock);
    return found != NULL;
}

bool has_failed(cl_event event)
{
    pthread_mutex_lock(&lock);
    const object *found = find(event);
    const bool failed = found && found->has_failed;
    pthread_mutex_unlock(&lock);
    return failed;
}

void note_poll(cl_event event)
{
    pthread_mutex_lock(&lock);
    const object *found = find(event);
    if (layer.habits.needs_waits && found && !found->is_awaited)
        merely_polled = event;
    pthread_mutex_unlock(&lock);
}

void note_wait(cl_event event)
{
    pthread_mutex_lock(&lock);
    object *found = find(event);
    if (found)
        found->is_awaited = true;
    if (event && event == merely_polled)
        merely_polled = NULL;
    raise_to(&awaited_commands, !event ? commands : found ? found->command : 0);
    pthread_mutex_unlock(&lock);
}
