// Collects what a context logs.
#pragma once

#include "device.h"

// Opens a context whose log messages, the notes, are collected. Earlier notes are forgotten.
vxs_context *open_with_notes(const vxs_context_desc *desc);

// What follows the first `part` in the notes, up to the end of that note; NULL if none has it.
// Valid until the next call.
const char *note_after(const char *part);
