#include "cli/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

// `timeout` and some schedulers signal both the process and its group, which is one request.
enum { ECHO_MILLISECONDS = 500 };

static atomic_int first_signal;
static atomic_llong first_time;

static void note_signal(int number)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const long long milliseconds = 1 + 1000LL * now.tv_sec + now.tv_nsec / 1000000;
    long long earlier = 0;
    if (atomic_compare_exchange_strong(&first_time, &earlier, milliseconds)) {
        first_signal = number;
    } else if (milliseconds - earlier > ECHO_MILLISECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void interrupt_catch(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int interrupt_signal(void)
{
    return first_signal;
}
