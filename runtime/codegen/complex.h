/* C's complex numbers on a device. */
#ifndef YOKE_CODEGEN_COMPLEX_H
#define YOKE_CODEGEN_COMPLEX_H

#include "codegen/prelude.h"
#include "model/tokenizer.h"

/* Defines the types yk_c32 and yk_c64 with their arithmetic, and each of YK_COMPLEX_FUNCTIONS under
 * the prefix yk_. */
void yk_complex_write(FILE *out, const yk_language *language);

/* In C++ the types are classes. If the token is a word of such a type, or an imaginary constant,
 * this writes what stands for it there and returns true. */
bool yk_complex_write_in_cpp(FILE *out, const yk_token *token);

#endif
