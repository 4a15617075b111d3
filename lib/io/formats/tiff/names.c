// Sorts the files of a folder by the numbers in their names.
//
// A name does not say whether the point in "1.10" or the dash in "z-3" is part of a number. So all
// names are parsed in each of a few notations, and the notation that gives the most regular stack
// is used.
#include "io/formats/tiff/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

typedef struct notation {
    // The characters after which '-' or '+' is a sign. NULL means any but a digit, and "" means
    // that there are no signs.
    const char *before_sign;
    bool has_fractions; // Unsigned numbers may have fractions. Signed ones always may.
    bool needs_proof;   // Use it only if the numbers then cross zero without a gap.
} notation;

// If two notations give equally good stacks, the earlier is used.
static const notation notations[] = {
    {"_=(", false, false}, {"_=(", true, false}, {"_=(-", true, true}, {NULL, true, true}};

// For names that count up from "z_-0", where the dashes cannot be signs.
static const notation without_signs = {"", false, false};

typedef struct member {
    char *path;
    const char *name, *end; // Without the folder and the extension.
    const notation *notation;
} member;

// A number is kept as text, because those in DICOM identifiers are too long for any numeric type.
typedef struct number {
    char sign;                    // 0 without one.
    const char *whole, *fraction; // `whole` has no leading zeros.
    size_t whole_digits, fraction_digits;
} number;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_point_between_digits(const member *m, const char *at)
{
    return at > m->name && at < m->end && (*at == '.' || *at == ',') && is_digit(at[-1]) &&
           is_digit(at[1]);
}

static bool is_sign(const member *m, const char *at)
{
    const char *allowed = m->notation->before_sign;
    return (*at == '-' || *at == '+') && is_digit(at[1]) && (!allowed || *allowed) &&
           (at == m->name || (allowed ? strchr(allowed, at[-1]) != NULL : !is_digit(at[-1])));
}

// Moves on by one character, which it returns, or by one number, for which it returns '0'.
// Returns -1 at the end.
static int next_token(const member *m, const char **at, number *n)
{
    const char *start = *at;
    if (start == m->end)
        return -1;
    const bool has_sign = is_sign(m, start);
    if (!has_sign && !is_digit(*start))
        return (unsigned char)*(*at)++;
    *n = (number){.whole = start + has_sign + strspn(start + has_sign, "0")};
    if (has_sign)
        n->sign = *start;
    n->whole_digits = strspn(n->whole, DIGITS);
    n->fraction = *at = n->whole + n->whole_digits;
    if (!(has_sign || m->notation->has_fractions) || !is_point_between_digits(m, *at))
        return '0';
    // Three or more numbers with points between them are a date, a version or an identifier.
    const size_t digits = strspn(*at + 1, DIGITS);
    if (is_point_between_digits(m, *at + 1 + digits) ||
        (start > m->name && is_point_between_digits(m, start - 1)))
        return '0';
    n->fraction++;
    n->fraction_digits = digits;
    *at = n->fraction + digits;
    return '0';
}

// False if the name has no number at this position among its numbers.
static bool number_at(const member *m, size_t position, number *n)
{
    const char *at = m->name;
    for (int token; (token = next_token(m, &at, n)) >= 0;) {
        if (token == '0' && position-- == 0)
            return true;
    }
    return false;
}

static double value_of(const number *n)
{
    double value = 0;
    for (size_t i = n->fraction_digits; i-- > 0;)
        value = (value + (n->fraction[i] - '0')) / 10;
    double whole = 0;
    for (size_t i = 0; i < n->whole_digits; i++)
        whole = 10 * whole + (n->whole[i] - '0');
    return n->sign == '-' ? -(whole + value) : whole + value;
}

static int compare_numbers(const number *a, const number *b)
{
    const bool is_negative = value_of(a) < 0;
    if (is_negative != (value_of(b) < 0))
        return is_negative ? -1 : 1;
    int order = a->whole_digits == b->whole_digits  ? memcmp(a->whole, b->whole, a->whole_digits)
                : a->whole_digits < b->whole_digits ? -1
                                                    : 1;
    for (size_t i = 0; !order && i < vxs_max(a->fraction_digits, b->fraction_digits); i++)
        order = (i < a->fraction_digits ? a->fraction[i] : '0') -
                (i < b->fraction_digits ? b->fraction[i] : '0');
    return is_negative ? -order : order;
}

// Compares the names without their numbers. If that is equal, `*by_numbers` compares those.
static int compare_patterns(const member *left, const member *right, int *by_numbers)
{
    *by_numbers = 0;
    for (const char *a = left->name, *b = right->name;;) {
        number m = {.whole = ""}, n = m;
        const int x = next_token(left, &a, &m), y = next_token(right, &b, &n);
        if (x != y || x < 0)
            return x - y;
        if (x == '0' && !*by_numbers)
            *by_numbers = compare_numbers(&m, &n);
    }
}

static int by_pattern(const void *left, const void *right)
{
    const member *a = left, *b = right;
    int by_numbers;
    const int order = compare_patterns(a, b, &by_numbers);
    return order ? order : by_numbers ? by_numbers : strcmp(a->name, b->name);
}

// The stack that one notation gives. It points into the members as that notation sorts them.
typedef struct stack {
    const member *slices;
    size_t count;
    const member *rival; // The first name of another group that is as large; or NULL.
    const member *twin;  // A slice with the same number as the one before it; or NULL.
    const member *gap;   // The first slice after a gap in the numbering; or NULL.
    double missing;      // The number of slices that are missing in all gaps.
    bool has_fraction, has_negative, has_positive;
    bool is_implausible;
    bool ends_in_minus_zero;
} stack;

// The slices are the largest group of numbered names that differ only in their numbers.
static stack find_largest_group(const member *all, size_t count)
{
    stack s = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        int unused;
        while (end < count && compare_patterns(&all[first], &all[end], &unused) == 0)
            end++;
        if (!number_at(&all[first], 0, &(number){0}))
            continue;
        if (end - first == s.count)
            s.rival = &all[first];
        if (end - first > s.count)
            s = (stack){.slices = &all[first], .count = end - first};
    }
    return s;
}

// Finds which of the numbers in a name counts the slices: the first that varies. Later ones, such
// as a position, may vary with it.
static size_t find_counter(const stack *s)
{
    size_t position = 0;
    number a = {.whole = ""}, b = a;
    while (number_at(s->slices, position + 1, &a) && number_at(s->slices, position, &a) &&
           number_at(&s->slices[s->count - 1], position, &b) && compare_numbers(&a, &b) == 0)
        position++;
    return position;
}

// Fills in what `s` says about the numbers at `position`, and returns the shortest step between
// them.
static double survey_numbers(stack *s, size_t position)
{
    double shortest = INFINITY;
    bool has_no_sign = false, has_padding = false, has_other_widths = false;
    number before = {0}, n = {0};
    for (size_t i = 0; i < s->count; i++, before = n) {
        number_at(&s->slices[i], position, &n);
        s->has_fraction |= n.fraction_digits > 0;
        s->has_negative |= value_of(&n) < 0;
        s->has_positive |= value_of(&n) > 0;
        has_no_sign |= n.sign != '-';
        has_padding |= n.fraction_digits > 1 && n.fraction[n.fraction_digits - 1] == '0';
        if (i == 0)
            continue;
        has_other_widths |= n.fraction_digits != before.fraction_digits;
        shortest = fmin(shortest, value_of(&n) - value_of(&before));
        if (!s->twin && compare_numbers(&before, &n) == 0)
            s->twin = &s->slices[i];
    }
    s->ends_in_minus_zero = !has_no_sign && !s->has_fraction && value_of(&n) == 0;
    // Real fractions either all have the same number of digits, or have no trailing zeros. So 1.9
    // and 1.10 are not fractions.
    s->is_implausible = (has_padding && has_other_widths && !s->has_negative) ||
                        (s->slices->notation->needs_proof && !(s->has_negative && has_no_sign));
    return shortest;
}

static stack read_names(member *all, size_t count, const notation *way)
{
    for (size_t i = 0; i < count; i++)
        all[i].notation = way;
    qsort(all, count, sizeof *all, by_pattern);
    stack s = find_largest_group(all, count);
    if (s.count == 0)
        return s;
    const size_t position = find_counter(&s);
    const double shortest = survey_numbers(&s, position);
    // A count goes up by one. A position goes up by any step, which its name may round.
    const double usual = s.has_fraction || s.has_negative ? shortest : 1;
    for (size_t i = 1; i < s.count && usual > 0; i++) {
        number a = {0}, b = {0};
        number_at(&s.slices[i - 1], position, &a);
        number_at(&s.slices[i], position, &b);
        const double steps = (value_of(&b) - value_of(&a)) / usual;
        if (steps > 1.75 && !s.gap)
            s.gap = &s.slices[i];
        s.missing += steps > 1.75 ? round(steps) - 1 : 0;
    }
    s.is_implausible |= way->needs_proof && s.gap;
    return s;
}

static bool is_better(const stack *a, const stack *b)
{
    if (a->is_implausible || a->rival || a->twin)
        return false;
    return b->rival || b->twin ||
           (a->count != b->count ? a->count > b->count : a->missing < b->missing);
}

static vxs_status judge(vxs_reader *reader, const stack *s)
{
    if (s->count == 0)
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "is a folder without numbered TIFF files, such as slice_001.tif");
    if (s->rival)
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "holds as many files named like %.200s as like %.200s; give each series "
                           "a folder",
                           s->slices->name, s->rival->name);
    if (s->twin)
        return vxs_fail_in(
            VXS_ERR_IO, reader->path,
            "%.200s and %.200s have the same slice number; give each series a folder",
            s->twin[-1].name, s->twin->name);
    if (s->has_negative && !s->has_positive) // The dashes might have been meant as separators.
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "the numbers in the names are taken as negative, from %.80s to %.80s",
                s->slices->name, s->slices[s->count - 1].name);
    if (s->gap)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "the numbering skips %.0f %s between %.200s and %.200s", s->missing,
                s->missing == 1 ? "slice," : "slices, first", s->gap[-1].name, s->gap->name);
    return VXS_OK;
}

vxs_status vxs_tiff_order_names(vxs_reader *reader, vxs_path_list *files, size_t *slices,
                                size_t *numbered)
{
    member *all = vxs_allocate(files->count, sizeof *all);
    if (!all)
        return vxs_io_no_memory(reader->path);
    for (size_t i = 0; i < files->count; i++) {
        char *path = files->paths[i];
        all[i] = (member){path, vxs_path_name(path), strrchr(path, '.'), NULL};
    }
    const notation *best = notations;
    stack s = read_names(all, files->count, best);
    for (const notation *way = best + 1; way < notations + VXS_LENGTH(notations); way++) {
        const stack other = read_names(all, files->count, way);
        if (is_better(&other, &s))
            s = other, best = way;
    }
    s = read_names(all, files->count, s.ends_in_minus_zero ? &without_signs : best);
    const vxs_status status = judge(reader, &s);

    *numbered = *slices = s.count;
    for (size_t i = 0, last = files->count; status == VXS_OK && i < files->count; i++) {
        const member *m = &all[i];
        const bool is_slice = m >= s.slices && m < s.slices + s.count;
        files->paths[is_slice                        ? (size_t)(m - s.slices)
                     : number_at(m, 0, &(number){0}) ? (*numbered)++
                                                     : --last] = m->path;
    }
    free(all);
    return status;
}
