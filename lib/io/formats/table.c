#include "io/formats/common/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const vxs_format *const formats[] = {
    &vxs_format_npy, &vxs_format_nifti, &vxs_format_nrrd,
    &vxs_format_vtk, &vxs_format_tiff,  &vxs_format_nifti_pair,
    &vxs_format_raw, &vxs_format_png,   NULL,
};

#define BIO_FORMATS "with Bio-Formats: bfconvert FILE out.ome.tif"
#define NIBABEL "with nibabel: nib-convert FILE out.nii.gz"
#define NUMPY(array) "in Python: numpy.save(\"out.npy\", " array ")"

// Formats that people bring and we do not read. In a folder, the earliest counts.
static const struct foreign_format {
    const char *name, *way_out;
    const char *endings[8]; // Of the name of the file or folder, or of a file in the folder.
    const char *magic;
    size_t magic_offset;
} foreign_formats[] = {
    {"DICOM",
     "with dcm2niix, a series at a time: dcm2niix -o . FOLDER",
     {".dcm", ".dicom", ".ima", "dicomdir"},
     "DICM",
     128},
    {"Zarr",
     NUMPY("zarr.open(FOLDER, mode=\"r\")[...]") ", with [\"0\"] before [...] for OME-Zarr",
     {".zarr", ".zarray", ".zgroup", "zarr.json"},
     NULL,
     0},
    {"N5",
     "in Fiji: import it as HDF5/N5/Zarr, and save it as TIFF",
     {".n5", "attributes.json"},
     NULL,
     0},
    {"Imaris", BIO_FORMATS, {".ims"}, NULL, 0},
    {"MINC", NIBABEL, {".mnc", ".mnc.gz"}, NULL, 0},
    {"MATLAB",
     NUMPY("scipy.io.loadmat(FILE)[NAME]") ", or with h5py for version 7.3",
     {".mat"},
     "MATLAB ",
     0},
    {"HDF5", NUMPY("h5py.File(FILE)[DATASET]"), {".h5", ".hdf5", ".hdf", ".nxs"}, "\x89HDF", 0},
    {"NumPy .npz", NUMPY("numpy.load(FILE)[NAME]"), {".npz"}, NULL, 0},
    {"MetaImage",
     "in Python: SimpleITK.WriteImage(SimpleITK.ReadImage(FILE), \"out.nrrd\")",
     {".mha", ".mhd"},
     "ObjectType",
     0},
    {"MRC",
     NUMPY("mrcfile.read(FILE)"),
     {".mrc", ".mrcs", ".map", ".map.gz", ".ccp4"},
     "MAP ",
     208},
    {"FreeSurfer MGH", NIBABEL, {".mgz", ".mgh"}, NULL, 0},
    {"Philips PAR/REC", "with nibabel: parrec2nii FILE.PAR", {".par"}, NULL, 0},
    {"Zeiss CZI", BIO_FORMATS, {".czi"}, "ZISRAWFILE", 0},
    {"Leica LIF", BIO_FORMATS, {".lif"}, NULL, 0},
    {"Nikon ND2", BIO_FORMATS, {".nd2"}, NULL, 0},
    {"Olympus", BIO_FORMATS, {".oib", ".oif", ".oir", ".vsi"}, NULL, 0},
    {"DeltaVision", BIO_FORMATS, {".dv", ".r3d"}, NULL, 0},
    {"Gatan", BIO_FORMATS, {".dm3", ".dm4"}, NULL, 0},
    {"Amira", BIO_FORMATS, {".am"}, "# AmiraMesh", 0},
    {"PNG, JPEG or BMP",
     "in ImageJ: open it, a folder as an Image Sequence, and save it as TIFF",
     {".png", ".jpg", ".jpeg", ".bmp"},
     NULL,
     0},
    {"zip, tar, bzip2, xz or zstd",
     "by unpacking it; only gzip is read as it is",
     {".zip", ".tar", ".tar.gz", ".tgz", ".bz2", ".xz", ".zst"},
     NULL,
     0},
};

enum { LIST_SIZE = 256 };

static const char *list_extensions(bool for_writing, char list[LIST_SIZE])
{
    list[0] = '\0';
    for (size_t i = 0; formats[i]; i++) {
        if (for_writing ? !formats[i]->create : !formats[i]->open)
            continue;
        for (size_t e = 0; formats[i]->extensions[e]; e++) {
            const char *extension = formats[i]->extensions[e];
            const size_t used = strlen(list);
            (void)snprintf(list + used, LIST_SIZE - used, "%s%s", used ? ", " : "", extension);
        }
    }
    return list;
}

static const vxs_format *match_extension(const char *path, size_t *length)
{
    for (size_t i = 0; formats[i]; i++) {
        for (size_t e = 0; formats[i]->extensions[e]; e++) {
            const char *extension = formats[i]->extensions[e];
            if (vxs_path_has_extension(path, extension)) {
                *length = strlen(extension);
                return formats[i];
            }
        }
    }
    return NULL;
}

size_t vxs_path_extension_length(const char *path)
{
    size_t length;
    return path && match_extension(path, &length) ? length : 0;
}

const char *vxs_path_format(const char *path)
{
    size_t length;
    const vxs_format *format = path ? match_extension(path, &length) : NULL;
    return format ? format->name : NULL;
}

vxs_status vxs_format_by_extension(const char *path, const vxs_format **format)
{
    size_t length;
    char list[LIST_SIZE];
    *format = match_extension(path, &length);
    if (!*format || !(*format)->create)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path,
                           "the extension names no format to write; use one of %s",
                           list_extensions(true, list));
    return VXS_OK;
}

// By the name, since several formats are HDF5 inside; else by the `head`, which may be NULL.
static const struct foreign_format *find_foreign(const char *path, const unsigned char *head)
{
    const struct foreign_format *found = NULL;
    for (size_t i = 0; i < VXS_LENGTH(foreign_formats); i++) {
        const struct foreign_format *f = &foreign_formats[i];
        for (const char *const *ending = f->endings; *ending; ending++) {
            if (vxs_path_has_extension(path, *ending))
                return f;
        }
        if (head && f->magic && memcmp(head + f->magic_offset, f->magic, strlen(f->magic)) == 0)
            found = f;
    }
    return found;
}

static vxs_status refuse_foreign(const char *path, const char *verb, const struct foreign_format *f)
{
    return vxs_fail_in(VXS_ERR_UNSUPPORTED, path,
                       "%s the %s format, which voxslab does not read; convert it %s", verb,
                       f->name, f->way_out);
}

static bool is_entry(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

// DICOM files often have no extension, so one file is looked into.
static const struct foreign_format *find_foreign_content(const char *path)
{
    unsigned char head[VXS_FORMAT_HEAD_SIZE] = {0};
    vxs_byte_source *source = NULL;
    size_t size;
    const bool is_read = vxs_source_open(path, &source) == VXS_OK &&
                         vxs_source_peek(source, 0, head, sizeof head, &size) == VXS_OK;
    vxs_source_close(source);
    return find_foreign(path, is_read ? head : NULL);
}

vxs_status vxs_format_for_folder(const char *path, const vxs_format **format)
{
    *format = &vxs_format_tiff;
    vxs_path_list entries = {0};
    const vxs_status status = vxs_os_check(vxs_folder_list(path, is_entry, &entries), path, "list");
    const struct foreign_format *found = find_foreign(path, NULL);
    bool has_ours = false;
    for (size_t i = 0; status == VXS_OK && i < entries.count && !has_ours; i++) {
        const char *entry = entries.paths[i];
        size_t length;
        const vxs_format *named = match_extension(entry, &length);
        has_ours = named && named->recognises && named != &vxs_format_nifti_pair;
        const struct foreign_format *own =
            i == entries.count / 2 ? find_foreign_content(entry) : find_foreign(entry, NULL);
        if (own && (!found || own < found)) // A preview or an archive may lie beside the data.
            found = own;
    }
    vxs_path_list_free(&entries);
    return status == VXS_OK && found && !has_ours ? refuse_foreign(path, "holds files in", found)
                                                  : status;
}

vxs_status vxs_format_by_content(const char *path, vxs_byte_source *source,
                                 const vxs_format **format)
{
    unsigned char head[VXS_FORMAT_HEAD_SIZE] = {0};
    size_t size, length = 0;
    const vxs_format *named = match_extension(path, &length);
    const vxs_status status = vxs_source_peek(source, 0, head, sizeof head, &size);
    if (status != VXS_OK && named != &vxs_format_raw) // Whose first samples may look like gzip.
        return status;
    if (status == VXS_OK && size == 0)
        return vxs_fail_in(VXS_ERR_IO, path, "the file is empty");
    for (size_t i = 0; status == VXS_OK && formats[i]; i++) {
        *format = formats[i];
        if (formats[i]->recognises && formats[i]->recognises(head))
            return VXS_OK;
    }

    char list[LIST_SIZE];
    if (named == &vxs_format_raw)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path, "has no header to give its size and type");
    const struct foreign_format *foreign = find_foreign(named ? "" : path, head);
    if (foreign)
        return refuse_foreign(path, "is in", foreign);
    if (named == &vxs_format_nifti_pair &&
        vxs_starts_ignoring_case(path + strlen(path) - length, ".img"))
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path, "has no .hdr beside it");
    if (named && named->open)
        return vxs_fail_in(VXS_ERR_IO, path, "does not start as a %s file does",
                           path + strlen(path) - length);
    if (named)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path, "voxslab writes %s files, but reads only %s",
                           named->extensions[0], list_extensions(false, list));
    return vxs_fail_in(VXS_ERR_UNSUPPORTED, path, "is in none of the formats %s",
                       list_extensions(false, list));
}
