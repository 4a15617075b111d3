// The .pvd file by which ParaView opens a series of .vti files as one animation.
#include <string.h>

#include "job/output/outputs.h"
#include "support/atomic_file.h"

static const char member_extension[] = ".vti";

// XML has no way to write other control characters, U+FFFE, U+FFFF, or bytes that are not UTF-8.
static bool fits_xml(const char *text)
{
    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        length = vxs_utf8_length(text, left);
        if (length == 0 || ((unsigned char)*text < ' ' && !strchr("\t\n\r", *text)) ||
            strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0)
            return false;
    }
    return true;
}

static vxs_text pvd_path(const job_output *out)
{
    vxs_text path = {0};
    vxs_text_format(&path, "%.*s.pvd", (int)(strlen(out->path) - strlen(member_extension)),
                    out->path);
    return path;
}

vxs_status vxs_job_pvd_check(const job_output *out)
{
    if (!vxs_path_has_extension(out->path, member_extension))
        return VXS_OK;
    if (!fits_xml(vxs_path_name(out->path)))
        return vxs_fail(VXS_ERR_INVALID, "a .pvd file cannot list names that are not UTF-8 or hold "
                                         "control characters; give the output another name");
    vxs_text path = pvd_path(out);
    vxs_atomic_file file = {0};
    const vxs_status status =
        path.failed ? vxs_fail_memory() : vxs_atomic_file_open(&file, path.data, 0);
    vxs_atomic_file_discard(&file);
    vxs_text_free(&path);
    return status;
}

// Members from before the job was resumed are listed only if they exist.
static void add_member(const vxs_job *job, const job_output *out, uint32_t step, vxs_text *xml)
{
    vxs_text member = {0};
    vxs_job_member_path(out, step, &member);
    const char *path = vxs_text_string(&member);
    if (step > job->info.first_step || vxs_path_kind_of(path) != VXS_PATH_MISSING) {
        vxs_text_format(xml, "    <DataSet timestep=\"%u\" part=\"0\" file=\"", step);
        for (const char *c = vxs_path_name(path); *c; c++)
            if (strchr("&<>\"'\t\n\r", *c))
                vxs_text_format(xml, "&#%d;", *c);
            else
                vxs_text_append(xml, c, 1);
        vxs_text_add(xml, "\"/>\n");
    }
    xml->failed |= member.failed;
    vxs_text_free(&member);
}

// Rewriting a long list after each small member would take quadratic time. So the list is rewritten
// only when the members since the last time are larger than it is.
static bool is_due(const job_output *out)
{
    enum { ENTRY_BYTES = 50, BLOCK_BYTES = 4096 };
    const vxs_writer_desc *d = &out->desc;
    const double member = (double)d->nx * d->ny * d->nz * d->channels * vxs_type_bytes(d->type);
    const double entry = ENTRY_BYTES + (double)strlen(vxs_path_name(out->path));
    return (out->written_step - out->listed_step) * fmax(member, BLOCK_BYTES) >=
           out->written_step * entry;
}

vxs_status vxs_job_pvd_update(const vxs_job *job, job_output *out, bool is_last)
{
    const uint32_t last = out->written_step;
    if (!vxs_path_has_extension(out->path, member_extension) || last == out->listed_step ||
        !(is_last || is_due(out)))
        return VXS_OK;
    out->listed_step = last;
    vxs_text path = pvd_path(out), xml = {0};
    vxs_text_add(&xml, "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n"
                       "  <Collection>\n");
    for (uint32_t i = 0; i < last / job->info.every; i++)
        add_member(job, out, (i + 1) * job->info.every, &xml);
    vxs_text_add(&xml, "  </Collection>\n</VTKFile>\n");
    const vxs_status status =
        path.failed ? vxs_fail_memory() : vxs_file_replace(path.data, &xml, false);
    vxs_text_free(&xml);
    vxs_text_free(&path);
    return status;
}
