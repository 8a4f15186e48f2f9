#include "base/whole_file.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool yk_read_whole_file(int descriptor, size_t most, yk_bytes *bytes)
{
    struct stat file;
    *bytes = (yk_bytes){0};
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    const size_t size = (size_t)file.st_size < most ? (size_t)file.st_size : most;
    char *data = malloc(size + 1);
    if (!data)
        return false;
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(descriptor, data + done, size - done, (off_t)done);
        if (got <= 0) {
            free(data);
            return false;
        }
        done += (size_t)got;
    }
    data[size] = '\0';
    *bytes = (yk_bytes){data, size};
    return true;
}

bool yk_write_whole_file(int descriptor, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t put = write(descriptor, (const char *)data + done, size - done);
        if (put <= 0)
            return false;
        done += (size_t)put;
    }
    return true;
}
