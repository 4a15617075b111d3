// The header of release 0.1.0, without its comments. Never change it.
#ifndef VOXSLAB_IO_H
#define VOXSLAB_IO_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_reader vxs_reader;
typedef struct vxs_writer vxs_writer;
typedef struct vxs_picture vxs_picture;

enum {
    VXS_INT8 = 16,
    VXS_UINT32 = 17,
    VXS_INT32 = 18,
    VXS_UINT64 = 19,
    VXS_INT64 = 20,
    VXS_FLOAT64 = 21,
    VXS_BOOL = 22
};
VXS_API const char *vxs_sample_type_name(uint32_t type);
VXS_API vxs_status vxs_sample_type_parse(const char *name, uint32_t *type);

enum {
    VXS_SPACE_NONE = 0,
    VXS_SPACE_SCANNER = 1,
    VXS_SPACE_ALIGNED = 2,
    VXS_SPACE_TALAIRACH = 3,
    VXS_SPACE_MNI = 4,
    VXS_SPACE_TEMPLATE = 5
};

typedef struct vxs_geometry {
    uint32_t struct_size;
    uint32_t affine_space;
    uint32_t rigid_space;
    uint32_t unused;
    double spacing[3];
    double affine[3][4];
    double rigid[3][4];
    double time_step, time_origin;
    const char *unit;
    const char *time_unit;
} vxs_geometry;
#define VXS_GEOMETRY(...) (&(vxs_geometry){.struct_size = sizeof(vxs_geometry), __VA_ARGS__})

enum { VXS_PAGES_AUTO = 0, VXS_PAGES_SLICES = 1, VXS_PAGES_FRAMES = 2, VXS_PAGES_CHANNELS = 3 };

typedef struct vxs_reader_desc {
    uint32_t struct_size;
    uint32_t channels;
    uint64_t max_bytes;
    vxs_log_fn log;
    void *log_user;
    uint32_t series;
    uint32_t pages;
    uint32_t raw_size[4];
    uint32_t raw_type;
    uint32_t raw_big_endian;
    uint64_t raw_offset;
} vxs_reader_desc;
#define VXS_READER_DESC(...)                                                                       \
    (&(vxs_reader_desc){.struct_size = sizeof(vxs_reader_desc), __VA_ARGS__})

typedef struct vxs_assumption {
    const char *text;
    const char *flag;
} vxs_assumption;

typedef struct vxs_file_info {
    uint32_t nx, ny, nz, channels, frames;
    uint32_t type;
    uint32_t is_scaled;
    const char *format;
    const vxs_geometry *geometry;
    uint32_t dimensions;
    uint32_t assumption_count;
    const vxs_assumption *assumptions;
    uint32_t is_wide;
    double slope, intercept;
} vxs_file_info;
VXS_API vxs_status vxs_reader_open(const char *path, const vxs_reader_desc *desc, vxs_reader **out);
VXS_API void vxs_reader_destroy(vxs_reader *reader);
VXS_API const vxs_file_info *vxs_reader_describe(const vxs_reader *reader);
VXS_API vxs_status vxs_reader_read(vxs_reader *reader, uint32_t slices, float *values);

enum { VXS_AS_STORED = 255 };
VXS_API vxs_status vxs_reader_read_as(vxs_reader *reader, uint32_t slices, uint32_t type,
                                      void *values);
VXS_API vxs_status vxs_reader_seek(vxs_reader *reader, uint32_t frame, uint32_t z);
VXS_API vxs_status vxs_reader_pick_channel(vxs_reader *reader, uint32_t channel);
VXS_API vxs_status vxs_reader_verify(vxs_reader *reader);
VXS_API vxs_status vxs_reader_load(vxs_reader *reader, vxs_volume *vol);

enum {
    VXS_ENCODING_AUTO = 0,
    VXS_ENCODING_RAW = 1,
    VXS_ENCODING_COMPRESSED = 2,
    VXS_ENCODING_TEXT = 3
};

typedef struct vxs_writer_desc {
    uint32_t struct_size;
    uint32_t nx, ny, nz;
    uint32_t channels;
    uint32_t frames;
    uint32_t type;
    uint32_t unused;
    const vxs_geometry *geometry;
    vxs_log_fn log;
    void *log_user;
    uint32_t encoding;
    uint32_t is_wide;
    double slope, intercept;
} vxs_writer_desc;
#define VXS_WRITER_DESC(...)                                                                       \
    (&(vxs_writer_desc){.struct_size = sizeof(vxs_writer_desc), __VA_ARGS__})
VXS_API vxs_status vxs_writer_check(const char *path, const vxs_writer_desc *desc);
VXS_API vxs_status vxs_writer_open(const char *path, const vxs_writer_desc *desc, vxs_writer **out);
VXS_API uint32_t vxs_writer_sample_type(const vxs_writer *writer);
VXS_API vxs_status vxs_writer_write(vxs_writer *writer, uint32_t slices, const float *values);
VXS_API vxs_status vxs_writer_write_as(vxs_writer *writer, uint32_t slices, uint32_t type,
                                       const void *values);
VXS_API vxs_status vxs_writer_store(vxs_writer *writer, vxs_volume *vol);
VXS_API vxs_status vxs_writer_finish(vxs_writer *writer);
VXS_API void vxs_writer_destroy(vxs_writer *writer);
VXS_API vxs_status vxs_volume_save(vxs_volume *vol, const char *path, const vxs_writer_desc *desc);
VXS_API size_t vxs_path_extension_length(const char *path);
VXS_API const char *vxs_path_format(const char *path);

enum {
    VXS_PICTURE_SLICES = 0,
    VXS_PICTURE_MAXIMUM = 1,
    VXS_PICTURE_MEAN = 2,
    VXS_PICTURE_RAYCAST = 3
};

enum { VXS_ACROSS_ALL = 0, VXS_ACROSS_X = 1, VXS_ACROSS_Y = 2, VXS_ACROSS_Z = 3 };

enum {
    VXS_COLOURS_AUTO = 0,
    VXS_COLOURS_GREY = 1,
    VXS_COLOURS_EMBER = 2,
    VXS_COLOURS_OCEAN = 3,
    VXS_COLOURS_CLAY = 4,
    VXS_COLOURS_SIGNED = 5
};

enum { VXS_PICTURE_LEAST_SIDE = 64, VXS_PICTURE_MOST_SIDE = 4096 };

typedef struct vxs_picture_desc {
    uint32_t struct_size;
    uint32_t kind;
    float window[2];
    const vxs_geometry *geometry;
    uint32_t axis;
    uint32_t colours;
    uint32_t width, height;
    float opacity[2];
    double zoom;
    const uint32_t *position;
    const double *angles;
} vxs_picture_desc;
#define VXS_PICTURE_DESC(...)                                                                      \
    (&(vxs_picture_desc){.struct_size = sizeof(vxs_picture_desc), __VA_ARGS__})
VXS_API vxs_status vxs_picture_check(const char *path);
VXS_API vxs_status vxs_picture_save(vxs_volume *vol, const char *path,
                                    const vxs_picture_desc *desc);
VXS_API vxs_status vxs_picture_create(vxs_volume *vol, const vxs_picture_desc *desc,
                                      vxs_picture **out);
VXS_API vxs_status vxs_picture_write(const vxs_picture *picture, const char *path);

typedef struct vxs_picture_info {
    uint32_t width, height;
    float window[2];
    float opacity[2];
} vxs_picture_info;
VXS_API const vxs_picture_info *vxs_picture_describe(const vxs_picture *picture);
VXS_API void vxs_picture_destroy(vxs_picture *picture);

#define VXS_GEOMETRY_INIT VXS_DESC_INIT(vxs_geometry)
#define VXS_READER_DESC_INIT VXS_DESC_INIT(vxs_reader_desc)
#define VXS_WRITER_DESC_INIT VXS_DESC_INIT(vxs_writer_desc)
#define VXS_PICTURE_DESC_INIT VXS_DESC_INIT(vxs_picture_desc)

#ifdef __cplusplus
} // extern "C"
#endif

#endif
