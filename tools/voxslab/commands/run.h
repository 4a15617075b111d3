/** `voxslab run`: the state that its flags (run.c) and its output (run_report.c) share. */
#pragma once

#include "cli/picture_options.h"
#include "cli/progress.h"
#include "commands/job_options.h"

typedef struct run {
    common_options common;
    job_options options;
    setting *outputs, *watched, *sources, *probes;
    sample_options samples;
    picture_options picture;
    bool resume, allow_changes, tune, no_tune;
    vxs_context *ctx;
    vxs_job *job;
    progress bar;
    vxs_text kept_samples; // For JSON: an array of kept_sample.
} run;

/** The job's watch callback, which prints one sample. `user` is the run. */
void run_show_sample(void *user, const vxs_watch_info *sample);

/** Prints the summary of a run that ended with `status`, and returns the exit status. */
int run_report(const run *r, vxs_status status);
