/* Stands between Yoke and the calls that bind threads, place pages, pin them and start MPI. */
#ifndef YOKE_TESTS_NODES_RECORDER_H
#define YOKE_TESTS_NODES_RECORDER_H

#include <dlfcn.h>

#define REAL(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

/* Appends a line to this rank's file in the folder TEST_RECORDS. */
__attribute__((format(printf, 1, 2))) void record(const char *format, ...);

#endif
