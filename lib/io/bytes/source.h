// Reads the bytes of a file, and inflates them if it is a gzip file.
#pragma once

#include "io/bytes/messages.h"

typedef struct vxs_byte_source vxs_byte_source;

typedef enum vxs_source_coding {
    VXS_SOURCE_DETECT, // By gzip's two magic bytes. Raw samples may equal those by chance.
    VXS_SOURCE_PLAIN,
    VXS_SOURCE_GZIP
} vxs_source_coding;

vxs_status vxs_source_open(const char *path, vxs_byte_source **out);

// Opens the data that starts at `offset` in the file `name`, which is relative to the folder of
// `path`. If `name` is NULL, the data is in `path` itself. Messages name both files. The offsets of
// the calls below count uncompressed bytes from the start of the data.
vxs_status vxs_source_open_data(const char *path, const char *name, uint64_t offset,
                                vxs_source_coding coding, vxs_byte_source **out);
void vxs_source_close(vxs_byte_source *source);

// Going back in a gzip file inflates it again from its start.
vxs_status vxs_source_read(vxs_byte_source *source, uint64_t offset, void *bytes, size_t size);

// As vxs_source_read(), but reads fewer bytes at the end of the file instead of failing.
vxs_status vxs_source_peek(vxs_byte_source *source, uint64_t offset, void *bytes, size_t size,
                           size_t *got);

// The length of the content. Inflates all of a gzip file.
vxs_status vxs_source_size(vxs_byte_source *source, uint64_t *size);
bool vxs_source_is_gzip(const vxs_byte_source *source);

// Declares that the content is at least `size` bytes, and refuses a file too short to hold them.
vxs_status vxs_source_expect(vxs_byte_source *source, uint64_t size);

// Checks a gzip file's checksums to its end, and its length against what is expected.
vxs_status vxs_source_verify(vxs_byte_source *source);

// Makes random access to a gzip file cheap, by inflating the expected bytes into a scratch file.
vxs_status vxs_source_unpack(vxs_byte_source *source);
