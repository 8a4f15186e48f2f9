/* Works out which address space each pointer points into, which OpenCL C 1.2 must be told.
 *
 * A pointer has the space of the first value that it is given. A shared function has an instance
 * for each combination of spaces that it is called with. The device's compiler refuses to convert
 * between spaces, so a wrong guess is a build error and never a wrong result. */
#ifndef YOKE_CODEGEN_ADDRESS_SPACES_H
#define YOKE_CODEGEN_ADDRESS_SPACES_H

#include "codegen/text.h"

typedef struct yk_instance {
    yk_text_symbol *function;
    uint64_t spaces; /* two bits for each pointer among its parameters; 0 if all are private */
} yk_instance;

typedef YK_VECTOR(yk_instance) yk_instances;

/* Gives the spaces to the pointers in the body and in structs. Lists the instances that the body
 * and the reductions reach, each after those that it calls. The caller frees the list. */
yk_status yk_instances_find(yk_text *text, yk_instances *instances);

/* Gives the spaces to the pointers in a function. */
void yk_instance_select(const yk_text *text, yk_instance instance);

/* What a name refers to within the selected instance. Its function is NULL if it is not a function
 * with a definition. */
yk_instance yk_instance_called(const yk_text *text, yk_token *name);

/* What the cast that starts at `open` is to point into. */
yk_space yk_space_of_cast(const yk_text *text, yk_token *open);

#endif
