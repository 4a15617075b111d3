#include "io/formats/foreign.h"

#include <string.h>

#define BIO_FORMATS "with Bio-Formats: bfconvert FILE out.ome.tif"
#define NIBABEL "with nibabel: nib-convert FILE out.nii.gz"
#define NUMPY(array) "in Python: numpy.save(\"out.npy\", " array ")"

// If a folder holds several of these formats, the message names the earliest row.
static const struct vxs_foreign_format {
    const char *name, *way_out;
    // Endings of the name of the file, of the folder, or of a file in the folder.
    const char *endings[8];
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

const vxs_foreign_format *vxs_foreign_find(const char *path, const unsigned char *head)
{
    const vxs_foreign_format *found = NULL;
    for (size_t i = 0; i < VXS_LENGTH(foreign_formats); i++) {
        const vxs_foreign_format *f = &foreign_formats[i];
        for (const char *const *ending = f->endings; *ending; ending++) {
            if (vxs_path_has_extension(path, *ending))
                return f;
        }
        if (head && f->magic && memcmp(head + f->magic_offset, f->magic, strlen(f->magic)) == 0)
            found = f;
    }
    return found;
}

vxs_status vxs_foreign_refuse(const char *path, const char *verb, const vxs_foreign_format *f)
{
    return vxs_fail_in(VXS_ERR_UNSUPPORTED, path,
                       "%s the %s format, which voxslab does not read; convert it %s", verb,
                       f->name, f->way_out);
}

const vxs_foreign_format *vxs_foreign_find_in_file(const char *path)
{
    unsigned char head[VXS_FORMAT_HEAD_SIZE] = {0};
    vxs_byte_source *source = NULL;
    size_t size;
    const bool is_read = vxs_source_open(path, &source) == VXS_OK &&
                         vxs_source_peek(source, 0, head, sizeof head, &size) == VXS_OK;
    vxs_source_close(source);
    return vxs_foreign_find(path, is_read ? head : NULL);
}
