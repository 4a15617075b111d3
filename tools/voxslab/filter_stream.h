/** Where the legs of `voxslab filter` get and put their slices, and how chunks go between the two.
 *  Failures leave their text in vxs_last_error(). Needs the file add-on. */
#ifndef VOXSLAB_TOOL_FILTER_STREAM_H
#define VOXSLAB_TOOL_FILTER_STREAM_H

#include "filter.h"

/** One frame of floats. The file has no name, so nothing is left of it however the tool ends. */
typedef struct filter_scratch {
    const char *beside; /**< NULL until it is open. */
    int descriptor;
} filter_scratch;

/** In the folder of that path, which must have room for the output and is seldom in memory. */
vxs_status filter_scratch_open(filter_scratch *scratch, const char *beside);
void filter_scratch_close(filter_scratch *scratch);

/** Going back in a gzip stream starts it again. So each way through the input has a reader of its
 *  own, which only goes forward. */
typedef enum filter_cursor {
    FILTER_MAIN,
    FILTER_FAR_END, /**< These two serve chunks that overhang the first and the last slice. */
    FILTER_NEAR_END,
    FILTER_RANGE, /**< These two find Otsu's level. */
    FILTER_COUNTS,
    FILTER_CURSORS
} filter_cursor;

bool filter_uses_cursor(const filter_leg *leg, filter_cursor cursor);

/** A frame in a scratch file, or else in the input. */
typedef struct filter_source {
    const filter_shape *shape;
    const filter_scratch *scratch;
    vxs_reader *readers[FILTER_CURSORS];
    uint32_t frame;
    bool is_last_frame;
} filter_source;

vxs_status filter_source_read(const filter_source *source, filter_cursor cursor, uint32_t z,
                              uint32_t slices, float *values);

/** After the frame's last read: checks the rest of an input that has no further frame to give. */
vxs_status filter_source_finish(const filter_source *source);

/** Reads all of the frame, and finishes. */
vxs_status filter_source_load(const filter_source *source, vxs_volume *volume);

/** A frame on its way into a scratch file, or else into the output. */
typedef struct filter_sink {
    const filter_shape *shape;
    const filter_scratch *scratch;
    vxs_writer *writer;
    uint32_t next_slice;
} filter_sink;

vxs_status filter_sink_write(filter_sink *sink, uint32_t slices, float *values);
vxs_status filter_sink_store(filter_sink *sink, vxs_volume *volume);

/** The caller frees `*values`. */
vxs_status filter_allocate_slices(const filter_shape *shape, uint32_t slices, float **values);

/** Takes one frame through a leg that has a thickness. */
vxs_status filter_in_chunks(filter_chain *chain, filter_leg *leg, const filter_source *from,
                            filter_sink *to);

#endif
