/** A progress bar on stderr, drawn only if that is a terminal. */
#ifndef VOXSLAB_TOOL_PROGRESS_H
#define VOXSLAB_TOOL_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    const char *unit;
    double started, drawn; /**< By clock_seconds(). */
    bool enabled, visible;
} progress;

/** A steady clock with an arbitrary origin. */
double clock_seconds(void);

/** `unit` is what is counted, such as "step". */
progress progress_start(const char *unit);

/** Cheap to call often: it redraws a few times a second. */
void progress_show(progress *bar, uint64_t done, uint64_t total);

/** Erases the bar, so that other text can be printed. It comes back when next shown. */
void progress_clear(progress *bar);

#endif
