/* A growable array of any type. All zeros is an empty vector; free `items` when done. */
#ifndef YOKE_BASE_VECTOR_H
#define YOKE_BASE_VECTOR_H

#include <yoke/types.h>

YK_BEGIN_DECLS

/* `items` is the address of the vector's pointer. On failure the vector is unchanged. */
yk_status yk_vector_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

YK_END_DECLS

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): T is a type, or a pointer */
#define YK_VECTOR(T)            \
    struct {                    \
        T *items;               \
        size_t count, capacity; \
    }

#define YK_RESERVE(vector, needed) \
    ((needed) <= (vector).capacity \
         ? YK_OK                   \
         : yk_vector_reserve(&(vector).items, &(vector).capacity, needed, sizeof *(vector).items))

#define YK_PUSH(vector, item)                        \
    (YK_RESERVE(vector, (vector).count + 1) != YK_OK \
         ? YK_ERROR_MEMORY                           \
         : ((vector).items[(vector).count++] = (item), YK_OK))

/* Moves the last item into the gap, so the order changes. */
#define YK_REMOVE(vector, index) ((vector).items[index] = (vector).items[--(vector).count])

/* Iterates over pointers to the items. The vector must not grow meanwhile. */
#define YK_EACH(T, item, vector) \
    for (T *item = (vector).items; item && item < (vector).items + (vector).count; item++)
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

#endif
