#include "support/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/error.h"
#include "support/os.h"

// `timeout` and some schedulers signal both the process and its group. Signals this close together
// count as one request.
enum { ECHO_MILLISECONDS = 500 };

// The signals that end a process from outside. Batch systems send the last three as a warning.
static const struct {
    int number;
    const char *name;
} stop_signals[] = {{SIGINT, "SIGINT"},   {SIGTERM, "SIGTERM"}, {SIGHUP, "SIGHUP"},
                    {SIGPIPE, "SIGPIPE"}, {SIGXCPU, "SIGXCPU"}, {SIGUSR1, "SIGUSR1"},
                    {SIGUSR2, "SIGUSR2"}};

static bool was_ignored[VXS_LENGTH(stop_signals)];
static atomic_int first_signal;
static atomic_llong first_time;

// Whether a person sent it. The system sends the others, and may repeat them during a checkpoint.
static bool is_deliberate(int number)
{
    return number == SIGINT || number == SIGTERM;
}

// If a standard stream is closed, the next file to be opened would get its descriptor and its text.
// So /dev/null takes its place, opened in the wrong direction so that using the stream still fails.
static void fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void vxs_process_start(void)
{
    fill_closed_streams();
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < VXS_LENGTH(stop_signals); i++) {
        struct sigaction action;
        was_ignored[i] =
            sigaction(stop_signals[i].number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): Windows sets them.
bool vxs_process_arguments(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return true;
}

static void note_signal(int number)
{
    const long long milliseconds = 1 + (long long)(1000 * vxs_seconds());
    long long earlier = 0;
    if (atomic_compare_exchange_strong(&first_time, &earlier, milliseconds)) {
        first_signal = number;
    } else if (is_deliberate(number) && milliseconds - earlier > ECHO_MILLISECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

// A signal that was ignored is set to SIG_IGN again. LLVM may have installed a handler for it,
// which would remove our handlers when it runs.
void vxs_process_catch_stop(void)
{
    for (size_t i = 0; i < VXS_LENGTH(stop_signals); i++) {
        const int number = stop_signals[i].number;
        const bool ignores = was_ignored[i] && !is_deliberate(number);
        struct sigaction action = {.sa_handler = ignores ? SIG_IGN : note_signal,
                                   .sa_flags = SA_RESTART};
        sigemptyset(&action.sa_mask);
        sigaction(number, &action, NULL);
    }
}

void vxs_process_release_stop(void)
{
    for (size_t i = 0; i < VXS_LENGTH(stop_signals); i++) {
        const int number = stop_signals[i].number;
        signal(number, was_ignored[i] && number != first_signal ? SIG_IGN : SIG_DFL);
    }
    if (first_signal)
        raise(first_signal);
}

const char *vxs_process_signal_name(int number)
{
    for (size_t i = 0; i < VXS_LENGTH(stop_signals); i++)
        if (stop_signals[i].number == number)
            return stop_signals[i].name;
    return "a signal";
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
