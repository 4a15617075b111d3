#include <stdio.h>
#include <string.h>

#include "tiff_fixture.h"

#define OME(uuid, content)                                                                         \
    "<?xml version='1.0' encoding='UTF-8'?><OME UUID='" uuid "'>" content "</OME>"
#define IMAGE(attributes, content)                                                                 \
    "<Image><Pixels SizeX='5' SizeY='3' Type='uint8' " attributes ">" content "</Pixels></Image>"
#define TWO_SLICES "DimensionOrder='XYZCT' SizeZ='2' "
#define IN_FILE(attributes, name, uuid)                                                            \
    "<TiffData " attributes "><UUID FileName='" name "'>\n " uuid "\n</UUID></TiffData>"

static const page grey = {0};

static void describe(const char *text, unsigned pages)
{
    put_pages("a.tif", "w", (page){.description = text}, 0, pages);
}

static void every_dimension_order_reads(void **state)
{
    (void)state;
    static const struct {
        const char *order;
        unsigned strides[3];
    } cases[] = {{"XYCZT", {1, 2, 6}},  {"XYCTZ", {1, 8, 2}}, {"XYZCT", {3, 1, 6}},
                 {"XYZTC", {12, 1, 3}}, {"XYTCZ", {4, 8, 1}}, {"XYTZC", {12, 4, 1}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[512];
        (void)snprintf(text, sizeof text,
                       OME("a", IMAGE("DimensionOrder='%s' SizeC='2' SizeZ='3' SizeT='4'", "%s")),
                       cases[i].order, i % 2 ? "<TiffData/>" : "");
        describe(text, 24);
        const loaded *file = LOAD("a.tif");
        expect_shape(file, 5, 3, 3, 2, 4);
        expect_pages(file, grey, 0, cases[i].strides);
        assert_string_equal(assumed, "");
    }
}

static void sizes_take_the_unit_of_x(void **state)
{
    (void)state;
    static const char *const texts[] = {
        OME("a", IMAGE(TWO_SLICES "PhysicalSizeX='.5' PhysicalSizeY='250' PhysicalSizeYUnit='nm' "
                                  "PhysicalSizeZ='2' PhysicalSizeZUnit='&#181;m' TimeIncrement='4'",
                       "<TiffData/>")),
        "<o:OME xmlns:o='x'><o:Image><o:Pixels SizeX='5' SizeY='3' " TWO_SLICES
        "PhysicalSizeX='.5' PhysicalSizeXUnit='\xb5m' PhysicalSizeY='.25' PhysicalSizeZ='2' "
        "TimeIncrement='4'><o:TiffData NumPlanes='2' IFD='0'/></o:Pixels></o:Image></o:OME>",
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        describe(texts[i], 2);
        const loaded *file = LOAD("a.tif");
        expect_spacing(file, 0.5, 0.25, 2, "um");
        expect_near(file->geometry.time_step, 4, 0);
        assert_string_equal(file->geometry.time_unit, "s");
    }
}

static void tiff_data_places_planes_and_series(void **state)
{
    (void)state;
    describe(OME("a", IMAGE(TWO_SLICES, "<TiffData IFD='3' PlaneCount='2'/>")
                          IMAGE(TWO_SLICES, "<TiffData IFD='0' FirstZ='1'/><TiffData IFD='2'/>")),
             5);
    expect_pages(LOAD("a.tif"), grey, 3, STRIDES(0, 1, 0));
    assert_contains(assumed, "--series N");
    const loaded *file = LOAD("a.tif", .series = 1);
    expect_near(file->values[0], page_value(&grey, 2, 0, 0, 0), 0);
    expect_near(file->values[15], page_value(&grey, 0, 0, 0, 0), 0);
}

static void colours_count_as_channels(void **state)
{
    (void)state;
    const page p = {.samples = 3,
                    .description = OME("a", IMAGE(TWO_SLICES "SizeC='6'", "<TiffData/>"))};
    put_pages("a.tif", "w", p, 0, 4);
    const loaded *file = LOAD("a.tif");
    expect_shape(file, 5, 3, 2, 6, 1);
    expect_pages(file, p, 0, STRIDES(2, 1, 0));
}

#define TWO_FILES                                                                                  \
    IMAGE(TWO_SLICES "SizeC='2'", IN_FILE("PlaneCount='2'", "old name.tif", "a")                   \
                                      IN_FILE("FirstC='1' PlaneCount='2'", "b.tif", "b"))

static void planes_come_from_other_files(void **state)
{
    (void)state;
    describe(OME("a", TWO_FILES), 2);
    expect_unreadable("a.tif", VXS_ERR_IO, "b.tif");
    put_pages("b.tif", "wb8", (page){.width = 4}, 2, 2);
    expect_unreadable("a.tif", VXS_ERR_IO, "b.tif: page 0 has 4x3");
    put_pages("b.tif", "wb8", grey, 2, 2);
    expect_shape(LOAD("a.tif"), 5, 3, 2, 2, 1);
    expect_pages(LOAD("./a.tif"), grey, 0, STRIDES(2, 1, 0));

    describe(OME("a", "<BinaryOnly MetadataFile='set.companion.ome'/>"), 2);
    expect_unreadable("a.tif", VXS_ERR_IO, "set.companion.ome");
    static const char companion[] = OME("c", TWO_FILES);
    write_bytes("set.companion.ome", companion, strlen(companion));
    expect_pages(LOAD("a.tif"), grey, 0, STRIDES(2, 1, 0));
    describe(OME("a", "<BinaryOnly MetadataFile='b.tif'/>"), 2);
    expect_unreadable("a.tif", VXS_ERR_UNSUPPORTED, "open that file");
}

static void a_renamed_file_without_identity_is_its_own(void **state)
{
    (void)state;
    describe(OME("", IMAGE(TWO_SLICES, IN_FILE("", "old name.tif", "x"))), 2);
    expect_pages(LOAD("a.tif"), grey, 0, STRIDES(0, 1, 0));
}

static void a_stopped_acquisition_gives_its_complete_frames(void **state)
{
    (void)state;
    static const char *const texts[] = {
        OME("a", IMAGE(TWO_SLICES "SizeT='4'", "")),
        OME("a", IMAGE(TWO_SLICES "SizeT='4'", "<TiffData IFD='0' PlaneCount='5'/>")),
        OME("a", IMAGE(TWO_SLICES "SizeT='4'", "<TiffData IFD='0' PlaneCount='8'/>")),
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        describe(texts[i], 5);
        const loaded *file = LOAD("a.tif");
        expect_shape(file, 5, 3, 2, 1, 2);
        expect_pages(file, grey, 0, STRIDES(0, 1, 2));
        assert_contains(warnings, "only 2 of its 4 frames");
        expect_shape(LOAD("a.tif", .pages = VXS_PAGES_SLICES), 5, 3, 5, 1, 1);
        assert_contains(warnings, "only 5 of the 8 planes");
    }
    describe(OME("a", IMAGE("DimensionOrder='XYTZC' SizeZ='2' SizeT='4'", "")), 7);
    const loaded *file = LOAD("a.tif");
    expect_shape(file, 5, 3, 2, 1, 3);
    expect_pages(file, grey, 0, STRIDES(0, 4, 1));
}

static void a_lone_slice_and_spare_pages_are_told(void **state)
{
    (void)state;
    static const char text[] = OME("a", IMAGE(TWO_SLICES, "<TiffData IFD='0' PlaneCount='2'/>"));
    describe(text, 1);
    expect_shape(LOAD("a.tif"), 5, 3, 1, 1, 1);
    assert_contains(warnings, "calls for 2 pages, and it has one");
    describe(text, 5);
    expect_shape(LOAD("a.tif"), 5, 3, 2, 1, 1);
    assert_contains(warnings, "3 of its pages are not in its OME-XML");
}

static void inconsistent_xml_is_refused(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        vxs_status status;
        const char *cause;
    } cases[] = {
        {"<OME><Image>", VXS_ERR_IO, "damaged"},
        {OME("a", ""), VXS_ERR_IO, "no image"},
        {OME("a", IMAGE("DimensionOrder='XYZZT'", "")), VXS_ERR_IO, "XYZZT"},
        {OME("a", IMAGE(TWO_SLICES "SizeC='-1'", "")), VXS_ERR_IO, "SizeC"},
        {OME("a", IMAGE(TWO_SLICES "SizeC='2'", "")), VXS_ERR_IO, "only 2 of the 4"},
        {OME("a", IMAGE("DimensionOrder='XYZCT' SizeT='3'",
                        "<TiffData IFD='0'/><TiffData IFD='1' FirstT='2'/>")),
         VXS_ERR_IO, "only 2 of the 3"},
        {OME("a", IMAGE(TWO_SLICES "SizeT='99999999'", "")), VXS_ERR_TOO_LARGE, "limit"},
        {OME("a", IMAGE(TWO_SLICES, "<TiffData IFD='1' PlaneCount='2'/>")), VXS_ERR_IO, "cut off"},
        {OME("a", IMAGE(TWO_SLICES, "<TiffData IFD='0'/><TiffData IFD='1'/>")), VXS_ERR_IO,
         "twice"},
        {OME("a", IMAGE(TWO_SLICES, "<TiffData IFD='0' FirstT='1'/>")), VXS_ERR_IO, "outside"},
        {"<OME><Image><Pixels SizeX='6' SizeY='3' " TWO_SLICES "/></Image></OME>", VXS_ERR_IO,
         "6x3"},
        {OME("a", IMAGE(TWO_SLICES, IN_FILE("", "../b.tif", "b"))), VXS_ERR_UNSUPPORTED, "folder"},
        {"<!DOCTYPE OME [<!ENTITY a 'b'>]><OME>&a;</OME>", VXS_ERR_UNSUPPORTED, "entities"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        describe(cases[i].text, 2);
        expect_unreadable("a.tif", cases[i].status, cases[i].cause);
    }
    describe("<MetaData>other XML, & broken", 2);
    expect_shape(LOAD("a.tif"), 5, 3, 2, 1, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_dimension_order_reads),
        TEST(sizes_take_the_unit_of_x),
        TEST(tiff_data_places_planes_and_series),
        TEST(colours_count_as_channels),
        TEST(planes_come_from_other_files),
        TEST(a_renamed_file_without_identity_is_its_own),
        TEST(a_stopped_acquisition_gives_its_complete_frames),
        TEST(a_lone_slice_and_spare_pages_are_told),
        TEST(inconsistent_xml_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
