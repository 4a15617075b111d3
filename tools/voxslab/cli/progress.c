#include "cli/progress.h"

#include "cli/phrase.h"
#include "cli/ranks.h"
#include "support/process.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { WIDEST_BAR = 40, NARROWEST_BAR = 8 };
static const double redraw_seconds = 0.1;

static atomic_bool is_visible; // Shared by all bars, since they use the same line.

// With several ranks there is no bar: a progress callback must be set on all ranks or on none, and
// mpirun gives them no terminal.
static bool is_on_terminal(void)
{
    return ranks.count == 1 && vxs_terminal_columns() > 0;
}

progress progress_start(const char *unit)
{
    return (progress){.unit = unit, .started = vxs_seconds(), .enabled = is_on_terminal()};
}

static phrase time_left(double elapsed, double fraction)
{
    if (fraction <= 0 || elapsed < 0.5)
        return (phrase){""};
    const double left = elapsed * (1 - fraction) / fraction;
    return left < 100    ? phrase_of("%.0f s left", left)
           : left < 6000 ? phrase_of("%.0f min left", left / 60)
                         : phrase_of("%.1f h left", left / 3600);
}

void progress_show(progress *bar, uint64_t done, uint64_t total)
{
    const double now = vxs_seconds();
    if (!bar->enabled || total == 0 || (is_visible && now - bar->drawn < redraw_seconds))
        return;
    const double fraction = done < total ? (double)done / (double)total : 1;
    const phrase left = time_left(now - bar->started, fraction);
    char text[128];
    const int digits = snprintf(NULL, 0, "%" PRIu64, total);
    const int length =
        bar->is_open_ended
            ? snprintf(text, sizeof text, "%s %" PRIu64 " of at most %" PRIu64, bar->unit, done,
                       total)
            : snprintf(text, sizeof text, "%3d%%  %s %*" PRIu64 " of %" PRIu64 "  %-11s",
                       (int)(100 * fraction), bar->unit, digits, done, total, left.text);

    // A line that reaches the last column wraps, and then cannot be drawn over.
    const int columns = vxs_terminal_columns() - 1, room = columns - length - (int)strlen("[] ");
    const int width = room < WIDEST_BAR ? room : WIDEST_BAR;
    char cells[WIDEST_BAR + 1] = "";
    for (int i = 0; i < width; i++)
        cells[i] = i < (int)(fraction * width) ? '#' : '.';
    vxs_terminal_lock();
    if (width >= NARROWEST_BAR && !bar->is_open_ended)
        fprintf(stderr, "\r[%s] %s\033[K", cells, text);
    else
        fprintf(stderr, "\r%.*s\033[K", columns, text);
    is_visible = true;
    vxs_terminal_unlock();
    bar->drawn = now;
}

// The time that compiling will take is unknown, so the message shows at once.
void progress_compiling(void *user, uint32_t is_compiling)
{
    (void)user;
    if (!is_on_terminal())
        return;
    vxs_terminal_lock();
    progress_clear();
    if (is_compiling)
        fprintf(stderr, "%.*s", vxs_terminal_columns() - 1, "compiling ...");
    is_visible = is_compiling != 0;
    vxs_terminal_unlock();
}

void progress_clear(void)
{
    if (atomic_exchange(&is_visible, false))
        fputs("\r\033[K", stderr);
}
