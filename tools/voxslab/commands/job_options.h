/** The flags that describe a run of a .cl file, which `run` and `info --fit` share, and the job
 *  that they make. Functions that return int report their failures and give an exit status. */
#pragma once

#include "cli/file_options.h"

#include <voxslab/job.h>

/** One use of a flag of the form [NAME=]VALUE, in a list of them. */
typedef struct setting {
    struct setting *next;
    const char *name; /**< NULL: for every volume that is not named. */
    const char *value;
    const char *second; /**< The last part of NAME=VALUE:SECOND. */
} setting;

/** Append NAME=VALUE, or a value alone, to the list that is the option's target. */
int read_setting(const option *opt, const char *text);
int read_name(const option *opt, const char *text);

/** The same for NAME=PATH:PATH. */
int read_two_paths(const option *opt, const char *text);

/** SIZE or NAME=SIZE, into the job_options that are the option's target. */
int read_job_size(const option *opt, const char *text);

enum { JOB_OPTION_ROWS = 12 + INPUT_OPTION_ROWS };

typedef struct job_options {
    vxs_job_desc desc; /**< The command sets `program` and `size`. */
    vxs_kernel_desc kernel;
    setting *inputs, *values, *boundaries, *stores, *sizes;
    input_options input; /**< Without a raw size, which is the job's. */
    bool checked, fast_math, profile;
    option table[JOB_OPTION_ROWS + 1];
} job_options;

/** Sets the defaults, and a table that points into `options`. */
void job_options_init(job_options *options);

/** Creates the context and the job, and gives the job its arguments. The caller destroys both,
 *  also after a failure. */
int job_open(job_options *options, const common_options *common, vxs_context **ctx, vxs_job **job);

/** A part of job_open(), which needs the file add-on. */
int job_open_inputs(vxs_job *job, const job_options *options, const common_options *common);

/** NULL if the job has no such parameter. */
const vxs_param_info *job_param(const vxs_job *job, const char *name);

/** The value of --channels if it applies to this parameter, or else 0. It applies only to volumes
 *  that can have that many channels, so a mask can accompany a colour image. */
uint32_t job_claimed_channels(const input_options *given, const vxs_param_info *param);

/** Turns the status of a call that sets up a job into an exit status, and reports a failure.
 *  VXS_ERR_INVALID is a usage error, whose message starts with `flag` unless that is NULL. */
int job_setup_result(vxs_status status, const char *flag);
