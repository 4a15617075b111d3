// NIfTI's intent, descriptive fields and extensions, as the items of common/metadata.h.
#pragma once

#include "io/formats/common/format.h"
#include "io/formats/nifti/header.h"

// Needs the reader's shape, and the header's file as its source.
vxs_status vxs_nifti_read_metadata(vxs_reader *reader, const vxs_nifti_header *header,
                                   bool has_colours);

// Whether the channels must have an axis of their own, even if they could pass for colours.
bool vxs_nifti_needs_channel_axis(const vxs_writer *writer);

// Sets the header's fields, and appends the extender and the extensions to `bytes`.
void vxs_nifti_write_metadata(const vxs_writer *writer, vxs_nifti_header *header, vxs_text *bytes);
