#include "support/os_windows.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/trial.h"

static const char child_variable[] = "VOXSLAB_IS_TRIAL";

// The exit code for a result of 0. A driver that ends the process is unlikely to choose these.
enum { FIRST_RESULT_CODE = 0x56580000 };

static void be_child(int (*run)(void *user), void *user)
{
    // A dialog would wait for a click.
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    TerminateProcess(GetCurrentProcess(), FIRST_RESULT_CODE + (UINT)run(user));
}

// With no console and no handles, the child's output goes nowhere.
static vxs_os_error start_child(PROCESS_INFORMATION *child)
{
    static wchar_t program[VXS_MOST_WIDE_CHARACTERS];
    STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    wchar_t *words = _wcsdup(GetCommandLineW()); // CreateProcessW() may write to them.
    if (!words)
        return ENOMEM;
    vxs_environment_set(child_variable, "1");
    const vxs_os_error error =
        vxs_windows_check(GetModuleFileNameW(NULL, program, VXS_MOST_WIDE_CHARACTERS) &&
                          CreateProcessW(program, words, NULL, NULL, FALSE, DETACHED_PROCESS, NULL,
                                         NULL, &start, child));
    vxs_environment_set(child_variable, NULL);
    free(words);
    return error;
}

vxs_os_error vxs_trial_run(int (*run)(void *user), void *user, double seconds, vxs_trial *trial)
{
    if (GetEnvironmentVariableA(child_variable, NULL, 0))
        be_child(run, user);
    *trial = (vxs_trial){0};
    PROCESS_INFORMATION child = {0};
    const vxs_os_error error = start_child(&child);
    if (error)
        return error;
    // The job ends the child when it is closed, which it also is if this process is killed.
    HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, child.hProcess);

    DWORD code = 0;
    if (WaitForSingleObject(child.hProcess, (DWORD)(1000 * seconds)) != WAIT_OBJECT_0)
        trial->end = VXS_TRIAL_TIMED_OUT;
    else if (GetExitCodeProcess(child.hProcess, &code) &&
             code - FIRST_RESULT_CODE <= VXS_MAX_TRIAL_RESULT)
        trial->result = (int)(code - FIRST_RESULT_CODE);
    else
        trial->end = VXS_TRIAL_CRASHED;
    (void)snprintf(trial->cause, sizeof trial->cause, "exit code 0x%lX", code);
    CloseHandle(job);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    return 0;
}

void vxs_environment_set(const char *name, const char *value)
{
    wchar_t *wide_name = vxs_windows_wide(name), *wide = value ? vxs_windows_wide(value) : NULL;
    if (wide_name)
        SetEnvironmentVariableW(wide_name, wide);
    free(wide_name);
    free(wide);
}
