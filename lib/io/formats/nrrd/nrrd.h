// What the parts of the NRRD format share.
#pragma once

#include "io/formats/common/format.h"
#include "support/atomic_file.h"

enum { NRRD_MAX_AXES = 16 };

#define NRRD_BYTE_ORDER_MARK "\xef\xbb\xbf" // Editors on Windows start UTF-8 with this.

/* The header: header.c ------------------------------------------------------------------------- */

typedef enum nrrd_encoding { NRRD_RAW, NRRD_GZIP, NRRD_ASCII, NRRD_HEX } nrrd_encoding;

typedef enum nrrd_kind {
    NRRD_KIND_UNKNOWN,
    NRRD_KIND_SPACE,
    NRRD_KIND_TIME,
    NRRD_KIND_LIST,
    NRRD_KIND_COMPONENTS // Of a vector, a colour, a matrix and so on.
} nrrd_kind;

typedef enum nrrd_space { NRRD_UNNAMED, NRRD_LPS, NRRD_LAS, NRRD_RAS } nrrd_space;

typedef struct nrrd_vector {
    unsigned length; // 0 for "none".
    double at[NRRD_MAX_AXES];
} nrrd_vector;

typedef struct nrrd_axis {
    uint64_t size;
    nrrd_kind kind;
    const char *kind_name, *center; // NULL if unknown.
    bool is_node_centred;
    double spacing, min, max, thickness; // NaN if unknown.
    nrrd_vector direction;
    const char *label, *unit; // "" if unknown.
} nrrd_axis;

typedef struct nrrd_files {
    uint64_t count;     // 0 if the data follows the header.
    const char **names; // NULL for a pattern.
    const char *prefix, *suffix;
    int width;
    bool pads_with_zeros;
    int64_t first, step;
} nrrd_files;

typedef struct nrrd_header {
    char *text;        // The strings below point into this text.
    uint64_t size;     // In bytes, with the blank line that ends the header.
    bool has_cr_lines; // Its lines end in CR alone.

    const vxs_type_info *type;
    nrrd_encoding encoding;
    bool is_swapped;
    int64_t line_skip, byte_skip;
    nrrd_files files;

    unsigned dimension;
    nrrd_axis axes[NRRD_MAX_AXES];
    uint64_t samples; // The product of the sizes; UINT64_MAX on overflow.

    nrrd_space space;
    unsigned space_dimension;
    bool has_directions;
    nrrd_vector origin;
    const char *space_units[NRRD_MAX_AXES]; // NULL if unknown.

    // These fields are only passed on as metadata. Each is NULL if it is missing.
    const char *content, *sample_units, *old_min, *old_max, *measurement_frame;
    vxs_text keys; // Each "key:=value", and a NUL.

    bool is_sequence;            // 3D Slicer's keys mark the file as a sequence.
    unsigned long sequence_axis; // The axis that those keys name, plus 1; or 0.
    const char *frame_times;     // A sequence's "index values", or NULL.
} nrrd_header;

// `header` starts as zeros, and needs vxs_nrrd_header_free() also on failure.
vxs_status vxs_nrrd_header_read(vxs_reader *reader, nrrd_header *header);
void vxs_nrrd_header_free(nrrd_header *header);

/* The field "data file": files.c --------------------------------------------------------------- */

bool vxs_nrrd_starts_list(const char *value);

// Needs the header's axes. `rest` is the lines that were not taken as fields.
vxs_status vxs_nrrd_parse_files(const char *path, char *value, char *rest, nrrd_header *header);

/* Words: words.c ------------------------------------------------------------------------------- */

// Whether `text` is one of the `spellings`, which are separated by '|'. Ignores case and blanks.
bool vxs_nrrd_spells(const char *text, size_t length, const char *spellings);

// As vxs_parse_double(), and also takes 1.#QNAN and its like, as older Windows programs print them.
double vxs_nrrd_parse_double(const char *text, const char **end);

// Each parses one item, moves `*text` past it and the blanks around it, and returns false if there
// is no such item. Strings are terminated in place.
bool vxs_nrrd_take_word(char **text, const char **word);
bool vxs_nrrd_take_quoted(char **text, const char **string);
bool vxs_nrrd_take_integer(char **text, int64_t *value);
bool vxs_nrrd_take_number(char **text, double *value); // NaN, or finite.
bool vxs_nrrd_take_vector(char **text, nrrd_vector *vector);

// Takes the next line and trims it. Returns "" after the last line.
char *vxs_nrrd_take_line(char **text);

char *vxs_nrrd_trim(char *text);
void vxs_nrrd_cut_comment(char *text);

/* What the axes mean: axes.c and geometry.c ---------------------------------------------------- */

enum { NRRD_X, NRRD_Y, NRRD_Z, NRRD_CHANNELS, NRRD_FRAMES, NRRD_ROLES };

// Finds the file's axis for each role, or NULL, and sets the reader's shape.
vxs_status vxs_nrrd_assign_axes(vxs_reader *reader, const nrrd_header *header,
                                const nrrd_axis *axes[NRRD_ROLES]);
void vxs_nrrd_read_geometry(vxs_reader *reader, const nrrd_header *header,
                            const nrrd_axis *const axes[NRRD_ROLES]);

/* The samples: data.c -------------------------------------------------------------------------- */

// All samples as one array in the host's byte order, whatever their files and encoding.
typedef struct nrrd_data nrrd_data;

// Checks that each data file exists and is not too short. `reader` and `header` must outlive the
// result. Close `*out` even if this call fails.
vxs_status vxs_nrrd_data_open(const vxs_reader *reader, const nrrd_header *header, nrrd_data **out);
void vxs_nrrd_data_close(nrrd_data *data);

// Whether reading out of order is cheap.
bool vxs_nrrd_data_can_jump(const nrrd_data *data);
vxs_status vxs_nrrd_data_read(nrrd_data *data, uint64_t first, size_t count, void *samples);
vxs_status vxs_nrrd_data_verify(nrrd_data *data);

/* Samples as text: ascii.c --------------------------------------------------------------------- */

// Fails unless all of `word` is a value of that type.
bool vxs_nrrd_parse_sample(const char *word, const vxs_type_info *type, void *sample);

// `text` has VXS_NUMBER_SIZE bytes.
void vxs_nrrd_print_sample(const void *sample, const vxs_type_info *type, char *text);

/* Keys and descriptive fields: metadata.c ------------------------------------------------------ */

void vxs_nrrd_read_metadata(vxs_reader *reader, const nrrd_header *header,
                            const nrrd_axis *const axes[NRRD_ROLES]);

// The value that the writer's metadata has for one axis in a field such as "kinds"; or `otherwise`
// if it has none.
const char *vxs_nrrd_take_axis_word(const vxs_writer *writer, const char *field, int role,
                                    const char *otherwise);
nrrd_space vxs_nrrd_take_space(const vxs_writer *writer);
bool vxs_nrrd_has_frame(const vxs_writer *writer);

// These add lines to a header. The first returns whether they make that axis a sequence.
bool vxs_nrrd_add_axis_keys(const vxs_writer *writer, int role, int index, vxs_text *text);
void vxs_nrrd_add_metadata(const vxs_writer *writer, bool has_space, vxs_text *text);

/* Writing: write.c and pair.c ------------------------------------------------------------------ */

// The state of a writer with a detached header. Its sink is the data file.
typedef struct nrrd_pair {
    vxs_text header, data_path;
    size_t name_end; // Where the data file's name ends in `header`.
    vxs_atomic_file file;
} nrrd_pair;

vxs_status vxs_nrrd_create(vxs_writer *writer, const vxs_geometry *geometry);
vxs_status vxs_nrrd_write_slice(vxs_writer *writer, uint64_t index, const void *samples);
vxs_status vxs_nrrd_commit(vxs_writer *writer);
void vxs_nrrd_close_writer(vxs_writer *writer);
