#include "io/vtk.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

static yk_status fail_writing(yk_status status, const char *path, int error)
{
    return yk_fail(status, "cannot write %s: %s", path, strerror(error));
}

yk_status io_vtk_check_path(const char *path)
{
    return path == NULL || yk_atomic_file_is_writable(path)
               ? YK_OK
               : fail_writing(YK_ERROR_ARGUMENT, path, errno);
}

static bool is_writing(const io_vtk *vtk)
{
    return vtk->file.stream != NULL && vtk->error == 0;
}

static void note_failure(io_vtk *vtk, bool failed)
{
    if (failed && vtk->error == 0)
        vtk->error = errno;
}

static void write_header(io_vtk *vtk, const char *title, int64_t nodes)
{
    const double h = 1 / (double)(nodes - 1);
    const int written =
        fprintf(vtk->file.stream,
                "# vtk DataFile Version 3.0\n%s\nBINARY\nDATASET STRUCTURED_POINTS\n"
                "DIMENSIONS %" PRId64 " %" PRId64 " %" PRId64 "\nORIGIN 0 0 0\n"
                "SPACING %.17g %.17g %.17g\nPOINT_DATA %" PRId64,
                title, nodes, nodes, nodes, h, h, h, nodes * nodes * nodes);
    note_failure(vtk, written < 0);
}

io_vtk io_vtk_open(const char *path, const char *title, int64_t nodes)
{
    io_vtk vtk = {.path = path};
    if (path != NULL)
        note_failure(&vtk, !yk_atomic_file_open(&vtk.file, path));
    if (is_writing(&vtk))
        write_header(&vtk, title, nodes);
    return vtk;
}

/* Each part ends the line of the part before it. */
void io_vtk_start_field(io_vtk *vtk, const char *name, int components)
{
    if (is_writing(vtk))
        note_failure(vtk, fprintf(vtk->file.stream,
                                  components == 3 ? "\nVECTORS %s double\n"
                                                  : "\nSCALARS %s double 1\nLOOKUP_TABLE default\n",
                                  name) < 0);
}

void io_vtk_put(io_vtk *vtk, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = htobe64(bits);
    if (is_writing(vtk))
        note_failure(vtk, fwrite(&bits, sizeof bits, 1, vtk->file.stream) != 1);
}

yk_status io_vtk_close(io_vtk *vtk, yk_status written)
{
    if (written == YK_OK && is_writing(vtk)) {
        fputc('\n', vtk->file.stream);
        note_failure(vtk, yk_atomic_files_commit(&vtk->file, 1) != NULL);
    }
    yk_atomic_file_close(&vtk->file);
    YK_TRY(written);
    return vtk->error == 0 ? YK_OK : fail_writing(YK_ERROR_STATE, vtk->path, vtk->error);
}
