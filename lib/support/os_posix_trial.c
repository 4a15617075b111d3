#include "support/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// The result goes through a pipe, since a driver may call exit() with any status.
static void be_child(int (*run)(void *user), void *user, double seconds, int results)
{
    alarm((unsigned)seconds + 2); // In case the parent is killed meanwhile.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    fcntl(results, F_SETFD, FD_CLOEXEC);
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    const char result = (char)run(user);
    _exit(write(results, &result, 1) != 1);
}

static void wait_for(pid_t child, double seconds, int results, vxs_trial *trial)
{
    // A caught signal ends the wait as the timeout does.
    if (poll(&(struct pollfd){.fd = results, .events = POLLIN}, 1, (int)(1000 * seconds)) <= 0) {
        kill(child, SIGKILL); // A child that hangs in the kernel may never end, so do not wait.
        trial->end = VXS_TRIAL_TIMED_OUT;
        return;
    }
    char result = 0;
    trial->end = read(results, &result, 1) == 1 ? VXS_TRIAL_RETURNED : VXS_TRIAL_CRASHED;
    trial->result = (unsigned char)result;
    int status = 0;
    waitpid(child, &status, 0);
    (void)snprintf(trial->cause, sizeof trial->cause,
                   WIFSIGNALED(status) ? "signal %d" : "exit status %d",
                   WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

vxs_os_error vxs_trial_run(int (*run)(void *user), void *user, double seconds, vxs_trial *trial)
{
    *trial = (vxs_trial){0};
    int ends[2];
    if (pipe(ends) != 0)
        return errno;
    const pid_t child = fork();
    const vxs_os_error error = child < 0 ? errno : 0;
    if (child == 0)
        be_child(run, user, seconds, ends[1]);
    close(ends[1]);
    if (!error)
        wait_for(child, seconds, ends[0], trial);
    close(ends[0]);
    return error;
}

void vxs_environment_set(const char *name, const char *value)
{
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}
