/* The part of C's library that a body may use on a device. */
#ifndef YOKE_CODEGEN_LIBRARY_H
#define YOKE_CODEGEN_LIBRARY_H

#include "codegen/prelude.h"
#include "codegen/text.h"

#include <stdio.h>

bool yk_library_has_type(const yk_token *name);
bool yk_library_has(const yk_language *language, const yk_token *name);

/* Defines, under their prefixed names, those that the text uses and does not define itself. */
void yk_library_write(FILE *out, const yk_language *language, const yk_text *text);

#endif
