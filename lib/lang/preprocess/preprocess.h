// C99's preprocessor. We run our own because reads of volumes must be found after macro expansion.
// It also keeps the user's macros away from our templates and from the driver's compiler.
#pragma once

#include "lang/preprocess/environment.h"
#include "lang/preprocess/token.h"

// A `#pragma voxslab` line becomes one token: this prefix, the key, a space and the text. Those
// tokens are moved to the end of the list, so that parsing the code never meets one.
#define VXS_OWN_PRAGMA "#pragma voxslab "

// Appends the file's tokens, its pragmas among them, and then a VXS_TOKEN_END.
vxs_status vxs_preprocess(const vxs_lang_environment *environment, vxs_symbols *symbols,
                          const char *path, const char *source, size_t length, vxs_tokens *out);
