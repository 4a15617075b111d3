#include "rungs.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <voxslab/ranks.h>

#include "../common/pinning.h"

enum { MOST_RANKS = 8 };

typedef struct parcel {
    struct parcel *next;
    uint64_t bytes;
    char data[];
} parcel;

typedef struct world {
    pthread_mutex_t mutex;
    pthread_cond_t arrival;
    parcel *queues[MOST_RANKS][MOST_RANKS]; // From, to.
    uint32_t count;
    // Oclgrind counts the groups of all launches in one global variable, so two threads that launch
    // at once skip groups or crash, even in separate contexts. There a rank runs only while it
    // holds the mutex, which it gives up to wait for a message.
    bool takes_turns;
} world;

typedef struct process {
    world *world;
    const rung *where;
    rung_check *check;
    const void *user;
    vxs_context *ctx;
    uint32_t rank;
    bool passed;
} process;

static void lock(world *all)
{
    if (!all->takes_turns)
        pthread_mutex_lock(&all->mutex);
}

static void unlock(world *all)
{
    if (!all->takes_turns)
        pthread_mutex_unlock(&all->mutex);
}

static void send_to(const process *self, uint32_t rank, const void *data, uint64_t bytes)
{
    parcel *sent = malloc(sizeof *sent + bytes);
    if (!sent)
        abort();
    *sent = (parcel){.bytes = bytes};
    memcpy(sent->data, data, bytes);
    lock(self->world);
    parcel **end = &self->world->queues[self->rank][rank];
    while (*end)
        end = &(*end)->next;
    *end = sent;
    pthread_cond_broadcast(&self->world->arrival);
    unlock(self->world);
}

static void receive_from(const process *self, uint32_t rank, void *data, uint64_t bytes)
{
    parcel **queue = &self->world->queues[rank][self->rank];
    lock(self->world);
    while (!*queue)
        pthread_cond_wait(&self->world->arrival, &self->world->mutex);
    parcel *received = *queue;
    *queue = received->next;
    unlock(self->world);
    if (received->bytes != bytes) {
        fprintf(stderr, "ranks %u and %u are out of step\n", rank, self->rank);
        abort();
    }
    memcpy(data, received->data, bytes);
    free(received);
}

static vxs_status gather(void *user, const void *own, void *all, size_t bytes)
{
    const process *self = user;
    for (uint32_t rank = 0; rank < self->world->count; rank++)
        send_to(self, rank, own, bytes);
    for (uint32_t rank = 0; rank < self->world->count; rank++)
        receive_from(self, rank, (char *)all + rank * bytes, bytes);
    return VXS_OK;
}

static vxs_status exchange(void *user, const vxs_message *messages, size_t count)
{
    for (const vxs_message *m = messages; m < messages + count; m++)
        if (!m->is_incoming)
            send_to(user, m->rank, m->data, m->bytes);
    for (const vxs_message *m = messages; m < messages + count; m++)
        if (m->is_incoming)
            receive_from(user, m->rank, m->data, m->bytes);
    return VXS_OK;
}

device_choice weighted_devices(const char *weights)
{
    vxs_device_list *list;
    const vxs_device_info *device;
    assert_ok(vxs_device_list_create(&list));
    assert_ok(vxs_device_list_find(list, NULL, &device));
    device_choice choice = {""};
    for (size_t i = 0, used = 0; weights[i]; i++)
        used += (size_t)snprintf(choice.text + used, sizeof choice.text - used, "%s%u=%c",
                                 i ? "," : "", device->index, weights[i]);
    vxs_device_list_destroy(list);
    return choice;
}

bool passes(vxs_status status)
{
    if (status != VXS_OK)
        fprintf(stderr, "status %d: %s\n", status, vxs_last_error());
    return status == VXS_OK;
}

static void open_process(process *self)
{
    const rung *where = self->where;
    const bool is_last = self->rank + 1 == where->ranks && where->last_rank_limits;
    vxs_context_desc desc = is_last ? *where->last_rank_limits : where->limits;
    const device_choice choice =
        where->weights ? weighted_devices(where->weights) : (device_choice){""};
    desc.struct_size = sizeof desc;
    desc.device = choice.text;
    assert_ok(vxs_context_create(&desc, &self->ctx));
    if (where->has_own_memory)
        with_own_memory(self->ctx);
    if (where->ranks)
        assert_ok(vxs_context_join(
            self->ctx, VXS_RANKS_DESC(.rank = self->rank, .count = where->ranks, .user = self,
                                      .gather = gather, .exchange = exchange)));
}

static void *run_process(void *user)
{
    process *self = user;
    if (self->world->takes_turns)
        pthread_mutex_lock(&self->world->mutex);
    self->passed = self->check(self->ctx, self->user);
    vxs_context_destroy(self->ctx);
    if (self->world->takes_turns)
        pthread_mutex_unlock(&self->world->mutex);
    return NULL;
}

bool holds_on(const rung *where, rung_check *check, const void *user)
{
    world all = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                 .count = where->ranks ? where->ranks : 1};
    process processes[MOST_RANKS];
    pthread_t threads[MOST_RANKS];
    assert_in_range(all.count, 1, MOST_RANKS);
    for (uint32_t rank = 0; rank < all.count; rank++) {
        processes[rank] = (process){&all, where, check, user, .rank = rank};
        open_process(&processes[rank]);
        all.takes_turns |= !!strstr(vxs_context_device(processes[rank].ctx)->platform, "Oclgrind");
    }
    for (uint32_t rank = 0; rank < all.count; rank++)
        assert_int_equal(pthread_create(&threads[rank], NULL, run_process, &processes[rank]), 0);
    bool passed = true;
    for (uint32_t rank = 0; rank < all.count; rank++) {
        pthread_join(threads[rank], NULL);
        passed &= processes[rank].passed;
    }
    return passed;
}
