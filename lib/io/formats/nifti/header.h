// The fields of a NIfTI-1 or NIfTI-2 header that we use, under the standard's names.
#pragma once

#include "io/bytes/messages.h"

enum {
    VXS_NIFTI1_SIZE = 348,
    VXS_NIFTI2_SIZE = 540,
    VXS_NIFTI_EXTENDER_SIZE = 4 // Follows the header, and announces extensions.
};

typedef enum vxs_nifti_kind {
    VXS_NIFTI_SINGLE,
    VXS_NIFTI_PAIR,
    VXS_NIFTI_UNMARKED // Analyze 7.5, or damaged.
} vxs_nifti_kind;

// Every numeric field is a double, which is exact for all integers within our limits.
typedef struct vxs_nifti_header {
    double dim[8], pixdim[8];
    double datatype, bitpix, vox_offset, scl_slope, scl_inter, xyzt_units, toffset;
    double qform_code, sform_code, quatern[3], qoffset[3], srow[3][4];
    struct {
        double code, p[3];
    } intent;
    struct {
        double code, start, end, duration;
    } slice;
    struct {
        double max, min;
    } cal;
    double dim_info;
    char descrip[80], aux_file[24], intent_name[16]; // A text that fills its field has no NUL.
    size_t size;                                     // VXS_NIFTI1_SIZE or VXS_NIFTI2_SIZE.
    vxs_nifti_kind kind;
    bool is_swapped;
} vxs_nifti_header;

// The size that the first four bytes announce, in either byte order; 0 if it is not NIfTI's.
size_t vxs_nifti_header_size(const unsigned char bytes[4]);

// `bytes` must hold as many bytes as vxs_nifti_header_size() gives.
void vxs_nifti_header_decode(const unsigned char *bytes, vxs_nifti_header *header);

// Encodes the header of a .nii file in the host's byte order. `bytes` must hold `header->size`
// zeros.
void vxs_nifti_header_encode(const vxs_nifti_header *header, unsigned char *bytes);
