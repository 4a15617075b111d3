/** The flags that say how to read and write volume files, which most commands share. */
#pragma once

#include "cli/names.h"
#include "cli/options.h"
#include "cli/phrase.h"

#define FRAME_NOT_CHOSEN UINT32_MAX
#define CHANNEL_NOT_CHOSEN UINT32_MAX
#define SERIES_NOT_CHOSEN UINT32_MAX

typedef struct input_options {
    uint32_t frame, channel, channels, series, pages;
    const char *raw_type; /**< NULL: the file has a header. */
    uint32_t raw_size[3], raw_frames, raw_endian;
    uint64_t raw_offset;
} input_options;

#define INPUT_DEFAULTS                                                                             \
    {                                                                                              \
        .frame = FRAME_NOT_CHOSEN, .channel = CHANNEL_NOT_CHOSEN, .series = SERIES_NOT_CHOSEN      \
    }

/** Zero is the default. */
typedef struct sample_options {
    const char *type;
    uint32_t encoding;
    bool wide;
} sample_options;

enum { INPUT_OPTION_ROWS = 9 };

// clang-format off
/** Rows for a table of options, which fill the input_options `in`. 0 channels: no limit. */
#define INPUT_OPTIONS(in, most_channels)                                                           \
    {"frame", "N", read_uint32, &(in).frame,                                                       \
     .help = "read only this frame of a time series, counted from 0",                              \
     .max = FRAME_NOT_CHOSEN - 1},                                                                 \
    {"channel", "N", read_uint32, &(in).channel,                                                   \
     .help = "read only this channel, counted from 0", .max = CHANNEL_NOT_CHOSEN - 1},             \
    {"channels", "N", read_uint32, &(in).channels,                                                 \
     .help = "read an unlabelled axis of length N as channels", .min = 1, .max = (most_channels)}, \
    {"series", "N", read_uint32, &(in).series,                                                     \
     .help = "read this image of a TIFF with several, counted from 0",                             \
     .max = SERIES_NOT_CHOSEN - 1},                                                                \
    {"pages", "AXIS", read_choice, &(in).pages,                                                    \
     .help = "the axis that a TIFF's pages run along", .choices = page_names},                     \
    {"raw-type", "TYPE", read_text, &(in).raw_type,                                                \
     .help = "the data type of a headerless file; needs --size"},                                  \
    {"raw-endian", "ORDER", read_choice, &(in).raw_endian,                                         \
     .help = "the byte order of a headerless file; default: little", .choices = endian_names},     \
    {"raw-offset", "N", read_uint64, &(in).raw_offset,                                             \
     .help = "the bytes to skip at the start of a headerless file"},                               \
    {"raw-frames", "N", read_uint32, &(in).raw_frames,                                             \
     .help = "the frames in a headerless file; default: 1", .min = 1}

/** For the commands in which --size means nothing else. */
#define RAW_SIZE_OPTION(in)                                                                        \
    {"size", "SIZE", read_size, (in).raw_size,                                                     \
     .help = "the size of a headerless file; needs --raw-type"}

#define SAMPLE_OPTIONS(out, type_help)                                                             \
    {"type", "TYPE", read_text, &(out).type, .help = (type_help)},                                 \
    {"encoding", "ENCODING", read_choice, &(out).encoding,                                         \
     .help = "how NRRD and TIFF files encode their data", .choices = encoding_names},              \
    {"wide", .target = &(out).wide, .help = "write NIfTI-2 or BigTIFF, even for a small volume"}
// clang-format on
