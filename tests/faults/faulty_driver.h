/* Stands between Yoke and the real OpenCL driver, and misbehaves on request. */
#ifndef YOKE_TESTS_FAULTS_FAULTY_DRIVER_H
#define YOKE_TESTS_FAULTS_FAULTY_DRIVER_H

#include <yoke/types.h>

YK_BEGIN_DECLS

typedef enum fault_kind {
    FAULT_NONE,
    FAULT_CALL,    /* a call returns an error, and does nothing */
    FAULT_PROMPT,  /* the same for flushes and callbacks, whose number depends on timing */
    FAULT_COMMAND, /* a command is accepted, and only its event tells that it has failed */
    FAULT_KERNEL,  /* the same, counting kernels alone */
    FAULT_LOST,    /* a call of either kind fails, and so does every call after it */
    FAULT_MEMORY,  /* buffers get `number` bytes in all, whatever the device claims to have */
    FAULT_NO_DOUBLES,
    FAULT_OPENING,  /* as FAULT_CALL, counting the calls that make contexts and queues too */
    FAULT_TAKEN,    /* the next `number` contexts are refused */
    FAULT_PLATFORM, /* no platform tells its devices */
    FAULT_UPLOADS   /* writes of exactly `number` bytes are refused */
} fault_kind;

/* The fault strikes the call or command that has `number` others before it, from now. */
void fault_arm(fault_kind kind, int64_t number);
/* The OpenCL function that it has struck, or NULL. A new buffer's first write is "first use". */
const char *fault_victim(void);

/* Has the device say that it is a GPU with separate memory. Yoke then stages copies, and polls.
 */
void fault_claim_separate_memory(bool claims);

YK_END_DECLS

#endif
