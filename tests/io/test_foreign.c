// Formats that are not read get their name, and a way to convert them.
#include <stdio.h>

#include "fixture.h"

static void a_file_is_known_by_its_name_or_its_start(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"a.DCM", "DICOM", "dcm2niix"},      {"a.h5", "HDF5", "h5py"},
        {"a.mha", "MetaImage", "SimpleITK"}, {"a.mhd", "MetaImage", "SimpleITK"},
        {"a.mrc", "MRC", "mrcfile"},         {"a.czi", "CZI", "bfconvert"},
        {"a.lif", "LIF", "bfconvert"},       {"a.nd2", "ND2", "bfconvert"},
        {"a.mgz", "MGH", "nib-convert"},     {"a.npz", ".npz", "numpy.load"},
        {"a.nii.bz2", "bzip2", "unpacking"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_bytes(cases[i][0], "some bytes", 10);
        expect_unreadable(cases[i][0], VXS_ERR_UNSUPPORTED, cases[i][1]);
        expect_unreadable(cases[i][0], VXS_ERR_UNSUPPORTED, cases[i][2]);
    }
    write_bytes("b.ims", "\x89HDF\r\n\x1a\n", 8);
    expect_unreadable("b.ims", VXS_ERR_UNSUPPORTED, "Imaris");
    write_bytes("b.nii", "\x89HDF\r\n\x1a\n", 8);
    expect_unreadable("b.nii", VXS_ERR_UNSUPPORTED, "HDF5");

    save("c.npy", VXS_WRITER_DESC(.nx = 1, .ny = 1, .nz = 1), &(float){7});
    assert_int_equal(rename("c.npy", "c.h5"), 0);
    expect_near(load("c.h5", 0)->values[0], 7, 0);
}

static void a_folder_is_known_by_its_files(void **state)
{
    (void)state;
    static const char dicom[132] = {[128] = 'D', 'I', 'C', 'M'};
    static const char *const folders[] = {"ct", "two", "three", "n5"};
    for (size_t i = 0; i < COUNT(folders); i++)
        make_folder(folders[i]);
    write_bytes("ct/IM1", dicom, sizeof dicom);
    write_bytes("ct/IM2", dicom, sizeof dicom);
    write_bytes("ct/preview.jpg", "x", 1);
    write_bytes("two/.zarray", "{}", 2);
    write_bytes("three/zarr.json", "{}", 2);
    write_bytes("n5/attributes.json", "{}", 2);
    expect_unreadable("ct", VXS_ERR_UNSUPPORTED, "dcm2niix");
    expect_unreadable("ct/IM1", VXS_ERR_UNSUPPORTED, "DICOM");
    expect_unreadable("two/", VXS_ERR_UNSUPPORTED, "Zarr format");
    expect_unreadable("three", VXS_ERR_UNSUPPORTED, "Zarr format");
    expect_unreadable("n5", VXS_ERR_UNSUPPORTED, "N5 format");

    if (READS_TIFF) {
        save("ct/z1.tif", VXS_WRITER_DESC(.nx = 1, .ny = 1, .nz = 1), &(float){7});
        expect_near(load("ct", 0)->values[0], 7, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_file_is_known_by_its_name_or_its_start),
        TEST(a_folder_is_known_by_its_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
