#include "io/formats/tiff/ome_xml.h"

#include <expat.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

// The elements that lead to what we read. Each lies in the one before it.
enum { DOCUMENT, OME, IMAGE, PIXELS, TIFF_DATA, UUID };
static const char *const elements[] = {"OME", "Image", "Pixels", "TiffData", "UUID"};

typedef struct parser {
    XML_Parser expat;
    const char *path;
    vxs_ome *ome;
    uint32_t wanted;
    // The number of open elements, and how many of those are on the path in `elements`.
    size_t depth, level;
    size_t capacity;
    char *first_file_name;
    vxs_status status;
} parser;

static void stop(parser *p, vxs_status status)
{
    p->status = status;
    XML_StopParser(p->expat, XML_FALSE);
}

static const char *attribute(const char **attributes, const char *name, const char *absent)
{
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    }
    return absent;
}

static uint64_t count(parser *p, const char **attributes, const char *name, uint64_t absent)
{
    const char *text = attribute(attributes, name, NULL), *end;
    if (!text)
        return absent;
    text += strspn(text, SPACE "+");
    const uint64_t value = vxs_tiff_parse_count(text, &end);
    if (end == text || end[strspn(end, SPACE)] || value > UINT32_MAX)
        stop(p, vxs_fail_in(VXS_ERR_IO, p->path, "the OME-XML's %s is \"%.20s\", not a count", name,
                            text));
    return value;
}

static void copy(char to[VXS_UNIT_SIZE], const char *text)
{
    (void)snprintf(to, VXS_UNIT_SIZE, "%s", text);
}

static void keep(parser *p, char **to, const char *text)
{
    free(*to);
    if (!(*to = vxs_string_copy(text)))
        stop(p, vxs_io_no_memory(p->path));
}

static void read_pixels(parser *p, const char **attributes)
{
    static const char *const names[3][2] = {{"PhysicalSizeX", "PhysicalSizeXUnit"},
                                            {"PhysicalSizeY", "PhysicalSizeYUnit"},
                                            {"PhysicalSizeZ", "PhysicalSizeZUnit"}};
    vxs_ome *ome = p->ome;
    ome->shape.nx = count(p, attributes, "SizeX", 0);
    ome->shape.ny = count(p, attributes, "SizeY", 0);
    ome->shape.nz = count(p, attributes, "SizeZ", 1);
    ome->shape.channels = count(p, attributes, "SizeC", 1);
    ome->shape.frames = count(p, attributes, "SizeT", 1);
    copy(ome->order, attribute(attributes, "DimensionOrder", ""));
    copy(ome->type, attribute(attributes, "Type", attribute(attributes, "PixelType", "")));

    vxs_tiff_description *description = &ome->description;
    for (int axis = 0; axis < 3; axis++) {
        const char *unit = attribute(attributes, names[axis][1], "um");
        const bool is_length = strcmp(unit, "pixel") != 0 && strcmp(unit, "reference frame") != 0;
        description->spacing[axis] = vxs_tiff_parse_real(attribute(attributes, names[axis][0], ""));
        copy(description->units[axis], is_length ? unit : "");
    }
    description->time_step = vxs_tiff_parse_real(attribute(attributes, "TimeIncrement", ""));
    copy(description->time_unit, attribute(attributes, "TimeIncrementUnit", "s"));
}

static void read_tiff_data(parser *p, const char **attributes)
{
    vxs_ome *ome = p->ome;
    if (ome->run_count == p->capacity) {
        p->capacity = 2 * p->capacity + 16;
        vxs_ome_run *grown = realloc(ome->runs, p->capacity * sizeof *grown);
        if (!grown) {
            stop(p, vxs_io_no_memory(p->path));
            return;
        }
        ome->runs = grown;
    }
    vxs_ome_run *run = &ome->runs[ome->run_count++];
    *run = (vxs_ome_run){0};
    run->first_z = count(p, attributes, "FirstZ", 0);
    run->first_c = count(p, attributes, "FirstC", 0);
    run->first_t = count(p, attributes, "FirstT", 0);
    run->directory = count(p, attributes, "IFD", 0);
    const uint64_t absent = attribute(attributes, "IFD", NULL) ? 1 : UINT64_MAX;
    run->count = count(p, attributes, "PlaneCount", count(p, attributes, "NumPlanes", absent));
}

static bool is_in_wanted_image(const parser *p)
{
    return p->ome->images - 1 == p->wanted;
}

static void read_uuid(parser *p, const char **attributes)
{
    const char *name = attribute(attributes, "FileName", "");
    if (!*name)
        return;
    if (!p->first_file_name)
        keep(p, &p->first_file_name, name);
    else if (strcmp(name, p->first_file_name) != 0)
        p->ome->names_several_files = true;
    if (is_in_wanted_image(p))
        keep(p, &p->ome->runs[p->ome->run_count - 1].file_name, name);
}

// Notes the metadata that would be lost. Writers add Channel and Plane elements even if they have
// nothing to say, so only certain attributes count.
static void note_metadata(parser *p, const char *name, const char **attributes)
{
    static const struct sign {
        const char *element, *attribute;
        unsigned note;
    } signs[] = {
        {"Channel", "Name", VXS_TIFF_CHANNEL_NAMES},   {"Channel", "Fluor", VXS_TIFF_CHANNEL_NAMES},
        {"Plane", "DeltaT", VXS_TIFF_PLANES},          {"Plane", "PositionX", VXS_TIFF_PLANES},
        {"Plane", "PositionZ", VXS_TIFF_PLANES},       {"ROIRef", "ID", VXS_TIFF_REGIONS},
        {"AnnotationRef", "ID", VXS_TIFF_ANNOTATIONS}, {"InstrumentRef", "ID", VXS_TIFF_SETTINGS},
    };
    for (const struct sign *s = signs; s < signs + VXS_LENGTH(signs); s++) {
        if (strcmp(name, s->element) == 0 && *attribute(attributes, s->attribute, ""))
            p->ome->description.notes |= 1u << s->note;
    }
}

static void start_element(void *user, const char *name, const char **attributes)
{
    parser *p = user;
    const char *colon = strrchr(name, ':');
    name = colon ? colon + 1 : name;
    if (p->depth++ != p->level || p->level == UUID || p->status != VXS_OK)
        return;
    if (p->level == OME && strcmp(name, "BinaryOnly") == 0)
        keep(p, &p->ome->metadata_file, attribute(attributes, "MetadataFile", ""));
    if (p->level >= IMAGE && is_in_wanted_image(p))
        note_metadata(p, name, attributes);
    if (strcmp(name, elements[p->level]) != 0)
        return;

    p->level++;
    if (p->level == OME) {
        p->ome->is_ome = true;
        copy(p->ome->uuid, attribute(attributes, "UUID", ""));
    } else if (p->level == IMAGE) {
        p->ome->images++;
    } else if (p->level == UUID) {
        read_uuid(p, attributes);
    } else if (is_in_wanted_image(p)) {
        (p->level == PIXELS ? read_pixels : read_tiff_data)(p, attributes);
    }
}

static void end_element(void *user, const char *name)
{
    (void)name;
    parser *p = user;
    p->level -= p->depth-- == p->level;
}

static void read_characters(void *user, const char *text, int length)
{
    parser *p = user;
    if (p->level != UUID || p->status != VXS_OK || !is_in_wanted_image(p))
        return;
    char *uuid = p->ome->runs[p->ome->run_count - 1].uuid;
    size_t used = strlen(uuid);
    for (int i = 0; i < length && used + 1 < VXS_UNIT_SIZE; i++) {
        if (!strchr(SPACE, text[i]))
            uuid[used++] = text[i];
    }
}

static void refuse_entity(void *user, const char *name, int is_parameter, const char *value,
                          int length, const char *base, const char *system_id,
                          const char *public_id, const char *notation)
{
    (void)name, (void)is_parameter, (void)value, (void)length, (void)base, (void)system_id;
    (void)public_id, (void)notation;
    parser *p = user;
    stop(p, vxs_fail_in(VXS_ERR_UNSUPPORTED, p->path, "entities in OME-XML are not supported"));
}

static vxs_status parse(const char *path, const char *text, const char *encoding, uint32_t image,
                        vxs_ome *ome, enum XML_Error *error)
{
    *ome = (vxs_ome){.description.author = "OME"};
    parser p = {.expat = XML_ParserCreate(encoding), .path = path, .ome = ome, .wanted = image};
    if (!p.expat)
        return vxs_io_no_memory(path);
    XML_SetUserData(p.expat, &p);
    XML_SetElementHandler(p.expat, start_element, end_element);
    XML_SetCharacterDataHandler(p.expat, read_characters);
    XML_SetEntityDeclHandler(p.expat, refuse_entity);
    XML_Parse(p.expat, text, (int)strnlen(text, INT_MAX), XML_TRUE);
    *error = XML_GetErrorCode(p.expat);
    if (p.status == VXS_OK && *error != XML_ERROR_NONE)
        p.status =
            vxs_fail_in(VXS_ERR_IO, path, "the OME-XML is damaged: %s", XML_ErrorString(*error));
    XML_ParserFree(p.expat);
    free(p.first_file_name);
    return p.status;
}

static bool mentions_ome(const char *text)
{
    for (const char *at = text; (at = strstr(at + 1, "OME"));) {
        if ((at[-1] == '<' || at[-1] == ':') && strchr(SPACE ">", at[3]))
            return true;
    }
    return false;
}

vxs_status vxs_ome_parse(const char *path, const char *text, uint32_t image, vxs_ome *ome)
{
    *ome = (vxs_ome){0};
    text += strspn(text, SPACE "\xef\xbb\xbf");
    if (*text != '<' || !mentions_ome(text))
        return VXS_OK;
    enum XML_Error error = XML_ERROR_NONE;
    const vxs_status status = parse(path, text, "UTF-8", image, ome, &error);
    if (error != XML_ERROR_INVALID_TOKEN)
        return status;
    // Programs on Windows write the micro sign as one byte, whatever they declare.
    vxs_ome_free(ome);
    return parse(path, text, "ISO-8859-1", image, ome, &error);
}

void vxs_ome_free(vxs_ome *ome)
{
    for (size_t i = 0; i < ome->run_count; i++)
        free(ome->runs[i].file_name);
    free(ome->runs);
    free(ome->metadata_file);
    *ome = (vxs_ome){0};
}
