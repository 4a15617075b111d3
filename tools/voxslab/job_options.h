/** The flags that describe a run of a .cl file. `run` and `info --fit` share them. */
#ifndef VOXSLAB_TOOL_JOB_OPTIONS_H
#define VOXSLAB_TOOL_JOB_OPTIONS_H

#include "cli/file_options.h"

/** One use of a flag of the form [NAME=]VALUE. */
typedef struct setting {
    char *name; /**< NULL: for every volume that is not named. */
    const char *value;
    uint32_t type;        /**< The value of --store. */
    uint32_t boundary[3]; /**< These two are the value of --boundary. */
    float boundary_value;
} setting;

typedef struct setting_list {
    setting *items;
    size_t count;
} setting_list;

/** Appends NAME=VALUE to the setting_list that is the option's target. */
int read_setting(const option *opt, const char *text);

/** Appends a setting whose value is the whole text. */
int read_name(const option *opt, const char *text);

/** Reads MODE[,MODE,MODE] from `rest`, the end of --boundary's `text`. Returns an exit status. */
int parse_boundary(const char *text, const char *rest, uint32_t boundary[3], float *constant);

/** The last setting with that name, else the last with none, else NULL. */
const setting *setting_find(const setting_list *list, const char *name);
void setting_list_free(setting_list *list);

enum { JOB_OPTION_ROWS = 10 + INPUT_OPTION_ROWS };

typedef struct job_options {
    const char *file, *sequence;
    setting_list inputs, values, boundaries, stores;
    uint32_t size[3];    /**< Zeros: that of the inputs. */
    input_options input; /**< Without a raw size, which is `size`. */
    uint32_t steps, fuse, schedule;
    bool has_steps; /**< --steps was given. */
    bool checked, fast_math;
    bool tune, no_tune, profile; /**< Only `run` has these flags. */
    bool plan_only;              /**< Nothing will run, so scalars need no values. */
    option table[JOB_OPTION_ROWS + 1];
} job_options;

/** Sets the defaults, and a table that points into `options`. The command sets `file` and `size`.
 */
void job_options_init(job_options *options);
void job_options_free(job_options *options);

#endif
