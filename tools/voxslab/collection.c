// The .pvd file by which ParaView opens a series of .vti files as one animation.
#include "cli/json.h"
#include "cli/report.h"
#include "outputs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const char member_extension[] = ".vti";

static bool has_collection(const output *out)
{
    const size_t length = strlen(out->path), extension = strlen(member_extension);
    return length >= extension && strcasecmp(out->path + length - extension, member_extension) == 0;
}

// XML has no way to write other control characters, U+FFFE, U+FFFF, or bytes that are not UTF-8.
static bool fits_xml(const char *text)
{
    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        length = utf8_length((const unsigned char *)text, left);
        if (length == 0 || ((unsigned char)*text < ' ' && !strchr("\t\n\r", *text)) ||
            strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0)
            return false;
    }
    return true;
}

static void write_escaped(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (strchr("&<>\"'\t\n\r", *text))
            fprintf(file, "&#%d;", *text);
        else
            fputc(*text, file);
    }
}

static bool write_members(FILE *file, const output *out, uint32_t every, uint32_t last)
{
    fputs("<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n"
          "  <Collection>\n",
          file);
    for (uint64_t step = every; step <= last; step += every) {
        char *member = output_series_path(out, (uint32_t)step);
        if (!member)
            return false;
        if (step > out->first_step || access(member, F_OK) == 0) {
            fprintf(file, "    <DataSet timestep=\"%" PRIu64 "\" part=\"0\" file=\"", step);
            write_escaped(file, base_name(member));
            fputs("\"/>\n", file);
        }
        free(member);
    }
    fputs("  </Collection>\n</VTKFile>\n", file);
    return !ferror(file);
}

static char *collection_path(const output *out)
{
    char *path = strdup(out->path);
    if (path)
        memcpy(path + strlen(path) - strlen(member_extension), ".pvd", sizeof ".pvd");
    return path;
}

static char *temporary_path(const output *out)
{
    const int folder = (int)(base_name(out->path) - out->path);
    const size_t size = (size_t)folder + sizeof ".voxslab-9223372036854775807-pvd.part";
    char *path = malloc(size);
    if (path)
        snprintf(path, size, "%.*s.voxslab-%ld-pvd.part", folder, out->path, (long)getpid());
    return path;
}

static bool replace(const char *path, const char *temporary, const output *out, uint32_t every,
                    uint32_t last)
{
    unlink(temporary); // A killed process may have had the same number.
    FILE *file = fopen(temporary, "wx");
    if (!file)
        return false;
    const bool is_written = write_members(file, out, every, last);
    if (fclose(file) == 0 && is_written && rename(temporary, path) == 0)
        return true;
    const int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

vxs_status collection_write(const output *out, uint32_t every, uint32_t last)
{
    if (!has_collection(out))
        return VXS_OK;
    char *path = collection_path(out), *temporary = temporary_path(out);
    vxs_status status = VXS_OK;
    if (!path || !temporary) {
        status = vxs_set_last_error(VXS_ERR_NO_MEMORY, "out of host memory");
    } else if (!replace(path, temporary, out, every, last)) {
        char cause[128] = "unknown error", message[4608];
        (void)strerror_r(errno, cause, sizeof cause);
        snprintf(message, sizeof message, "%.4096s: cannot write: %s", path, cause);
        status = vxs_set_last_error(VXS_ERR_IO, message);
    }
    free(path);
    free(temporary);
    return status;
}

int collection_check(const output *out)
{
    if (!has_collection(out))
        return EXIT_DONE;
    if (!fits_xml(base_name(out->path)))
        return fail_usage("a .pvd file cannot list names that are not UTF-8 or hold control "
                          "characters; give --out another name");
    char *path = collection_path(out);
    if (!path)
        return fail_memory();
    struct stat old;
    int status = EXIT_DONE;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        status = fail("%s: is a folder, a pipe or a device, not a file", path);
    else if (access(path, W_OK) != 0 && errno != ENOENT)
        status = fail("%s: cannot write: %s", path, strerror(errno));
    free(path);
    return status;
}
