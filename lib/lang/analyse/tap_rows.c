#include "lang/analyse/tap_rows.h"

#include <stdlib.h>

const int *vxs_read_offset(const vxs_param *param, size_t read)
{
    static const int centre[3] = {0};
    return read == 0 ? centre : param->taps[read - 1].offset;
}

bool vxs_reads_share_row(const vxs_param *param, size_t a, size_t b)
{
    const int *p = vxs_read_offset(param, a), *q = vxs_read_offset(param, b);
    return p[1] == q[1] && p[2] == q[2];
}

bool vxs_is_first_in_row(const vxs_param *param, size_t read)
{
    for (size_t other = read; other-- > 0;)
        if (vxs_reads_share_row(param, read, other))
            return false;
    return true;
}

bool vxs_is_row_shifted(const vxs_param *param, size_t first)
{
    for (size_t read = first; read <= param->tap_count; read++)
        if (vxs_read_offset(param, read)[0] && vxs_reads_share_row(param, first, read))
            return true;
    return false;
}

int vxs_param_lead(const vxs_param *param)
{
    int lead = 0;
    for (size_t n = 0; param->taps && n < param->tap_count; n++) {
        const int *offset = param->taps[n].offset;
        if ((offset[0] || offset[1]) && abs(offset[2]) > lead)
            lead = abs(offset[2]);
    }
    return lead;
}

vxs_row_counts vxs_count_rows(const vxs_param *param)
{
    vxs_row_counts rows = {0};
    for (size_t read = 0; read <= (param->taps ? param->tap_count : 0); read++) {
        if (vxs_is_first_in_row(param, read)) {
            rows.all++;
            rows.shifted += param->taps && vxs_is_row_shifted(param, read);
        }
    }
    return rows;
}
