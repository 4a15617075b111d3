/** A progress bar on stderr, drawn only if that is a terminal. */
#pragma once

#include "support/os.h"

typedef struct progress {
    const char *unit;
    double started, drawn; /**< By vxs_seconds(). */
    bool enabled;
    bool is_open_ended; /**< The total is only a limit, so no bar and no time left are shown. */
} progress;

/** `unit` is what is counted, such as "step". */
progress progress_start(const char *unit);

/** Cheap to call often: it redraws a few times a second. */
void progress_show(progress *bar, uint64_t done, uint64_t total);

/** A vxs_compile_fn, which shows "compiling ..." in the bar's place. */
void progress_compiling(void *user, uint32_t is_compiling);

/** Erases any bar, so that other text can be printed. It comes back when next shown. A thread other
 *  than the one that draws must hold vxs_terminal_lock() from this call until it has printed. */
void progress_clear(void);
