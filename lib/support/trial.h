// Calls that may crash or hang, made in a child process. Like process.h, this is for the tool
// alone.
#pragma once

#include "support/file.h"

enum { VXS_MAX_TRIAL_RESULT = 64 };

typedef struct vxs_trial {
    enum { VXS_TRIAL_RETURNED, VXS_TRIAL_CRASHED, VXS_TRIAL_TIMED_OUT } end;
    int result;     // What the call returned, from 0 to VXS_MAX_TRIAL_RESULT.
    char cause[64]; // Of a crash, in the system's terms.
} vxs_trial;

// Calls `run` in a child process whose output is discarded. The caller must have no other threads
// yet. Windows has no fork(), so there the program starts again with the same arguments, and the
// child runs the first trial that it reaches. All trials of a process must therefore make the same
// call, and differ only in the environment.
vxs_os_error vxs_trial_run(int (*run)(void *user), void *user, double seconds, vxs_trial *trial);

// For this process and later trials. NULL removes the variable.
void vxs_environment_set(const char *name, const char *value);
