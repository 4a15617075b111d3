#include "support/process.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/os.h"

// `timeout` and some schedulers signal both the process and its group, which is one request.
enum { ECHO_MILLISECONDS = 500 };

static atomic_int first_signal;
static atomic_llong first_time;

void vxs_process_ignore_file_limit(void)
{
    signal(SIGXFSZ, SIG_IGN);
}

static void note_signal(int number)
{
    const long long milliseconds = 1 + (long long)(1000 * vxs_seconds());
    long long earlier = 0;
    if (atomic_compare_exchange_strong(&first_time, &earlier, milliseconds)) {
        first_signal = number;
    } else if (milliseconds - earlier > ECHO_MILLISECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void vxs_process_catch_stop(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

const char *vxs_process_signal_name(int number)
{
    return number == SIGINT ? "SIGINT" : "SIGTERM";
}

int vxs_process_stop_signal(void)
{
    return first_signal;
}

void vxs_terminal_lock(void)
{
    flockfile(stderr);
}

void vxs_terminal_unlock(void)
{
    funlockfile(stderr);
}

int vxs_terminal_columns(void)
{
    const char *kind = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    struct winsize window;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
}
