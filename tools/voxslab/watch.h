/** Follows a run's values: `--watch`, and the warning when they stop being finite.
 *  Functions that return int report their failures and give an exit status. */
#ifndef VOXSLAB_TOOL_WATCH_H
#define VOXSLAB_TOOL_WATCH_H

#include "cli/json.h"
#include "job.h"

#include <voxslab/ops.h>

typedef struct watch_options {
    setting_list names; /**< Each is a setting's value. */
    uint32_t every;     /**< 0: the run chooses. */
} watch_options;

typedef struct watch_sample {
    const char *name;
    uint32_t step, channel;
    vxs_summary summary;
} watch_sample;

typedef struct watch {
    const job *work;
    const watch_options *options;
    bool *has_warned;      /**< For each of the job's volumes. */
    uint32_t last_step;    /**< Of the latest look. */
    watch_sample *samples; /**< Kept only for JSON. */
    size_t count, room;
} watch;

/** Checks the names. Needs watch_close() even if it fails. */
int watch_open(watch *w, const job *work, const watch_options *options);
void watch_close(watch *w);

/** Prints the watched volumes as they are after `step` steps, starting with the job's first. */
int watch_look(watch *w, uint32_t step);

/** After the last step: checks the volumes that were written but not watched. */
int watch_finish(watch *w, uint32_t step);

/** The key finite, and with --watch the key watch. */
void watch_json(json_writer *json, const watch *w);

#endif
