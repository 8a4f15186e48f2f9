/* Failing with a message; see yk_fail. */
#ifndef YOKE_BASE_STATUS_H
#define YOKE_BASE_STATUS_H

#include <yoke/types.h>

/* Long enough for the start of a compiler's log. */
enum {
    YK_MESSAGE_SIZE = 4096
};

/* yk_fail with its result visible to compilers and analysers, so that they know the path failed. */
#define YK_FAIL(status, ...) (yk_fail(status, __VA_ARGS__), (status))

#define YK_OUT_OF_MEMORY() YK_FAIL(YK_ERROR_MEMORY, "out of host memory")

/* A struct's size identifies its version only if a later member cannot lie in padding at its end.
 * When such a struct first grows, its readers must accept the old size too, and fill in the new
 * members. */
#define YK_ASSERT_ENDS_WITH(type, member)                                                \
    _Static_assert(offsetof(type, member) + sizeof(((type *)0)->member) == sizeof(type), \
                   #type " must end with " #member ", unpadded")

/* Checks the size member at the start of a public struct. `remedy` is the advice for a size that
 * matches no version of the header. */
yk_status yk_check_size(const char *type, size_t given, size_t known, const char *remedy);

/* Sets the message as yk_fail does, in far less time. `text` must fit YK_MESSAGE_SIZE, and must not
 * be the current message. */
void yk_message_set(const char *text);
/* The message, without counting as the program's look at it. */
const char *yk_message_peek(void);
/* A copy of the message, for clean-up that may overwrite it. */
typedef struct yk_kept_message {
    char text[YK_MESSAGE_SIZE];
} yk_kept_message;
void yk_message_keep(yk_kept_message *kept);
/* For the status of a submission, under the runtime's lock. A program that ignores a refusal would
 * go on to wrong results without a word, so the message is printed at exit unless one is read. */
yk_status yk_note_refusal(yk_status status);
/* Sets a default message before a call to the user's code, which may fail without one. */
#define YK_EXPECT_NO_REASON() yk_message_set("it gave no reason")

#endif
