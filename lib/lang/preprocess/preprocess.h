// C99's preprocessor. Reads are found after expansion, and no user's macro reaches the vendor.
#pragma once

#include "lang/preprocess/environment.h"
#include "lang/preprocess/token.h"

// Begins the spelling of voxslab's own pragmas, which goes on with the key, a space and the text.
// They come last among the tokens, wherever they stood, so they are in the way of nothing.
#define VXS_OWN_PRAGMA "#pragma voxslab "

// Appends the file's tokens, its pragmas among them, and then a VXS_TOKEN_END.
vxs_status vxs_preprocess(const vxs_lang_environment *environment, vxs_symbols *symbols,
                          const char *path, const char *source, size_t length, vxs_tokens *out);
