#include "checkpoint.h"
#include "cli/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int read_checkpoint_interval(const option *opt, const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    checkpoint_options *options = opt->target;
    char *unit;
    const double number = strtod(text, &unit);
    const bool is_plain = unit == text + strspn(text, "0123456789.") && number > 0;
    options->every_steps = 0;
    options->every_seconds = 0;
    if (is_plain && !*unit && number <= UINT32_MAX && number == floor(number))
        options->every_steps = (uint32_t)number;
    for (size_t i = 0; is_plain && i < sizeof units / sizeof *units; i++)
        if (strcmp(unit, units[i].name) == 0)
            options->every_seconds = number * units[i].seconds;
    if (options->every_steps || options->every_seconds > 0)
        return EXIT_DONE;
    return fail_usage("--%s takes steps, such as 1000, or a time, such as 90s, 10m or 1.5h, not "
                      "'%s'",
                      opt->name, text);
}

int checkpoint_options_check(const checkpoint_options *options)
{
    if (options->allow_changes && !options->resume)
        return fail_usage("--allow-changes needs --resume");
    if (!options->folder && (options->resume || options->every_steps || options->every_seconds > 0))
        return fail_usage("--%s needs --checkpoint DIR",
                          options->resume ? "resume" : "checkpoint-every");
    return EXIT_DONE;
}
