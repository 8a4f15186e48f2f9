#include "api/text_kernels.h"

#include "base/status.h"
#include "base/vector.h"
#include "codegen/text_kernel.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct text_kernel {
    const yk_kernel *kernel;
    void *library;
    char *name, *text; /* in one allocation */
    size_t references;
} text_kernel;

static struct {
    pthread_mutex_t lock;
    YK_VECTOR(text_kernel) kernels;
    bool keeps;
} all = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void unload_unused(void)
{
    for (size_t index = all.kernels.count; !all.keeps && index-- > 0;) {
        const text_kernel *made = &all.kernels.items[index];
        if (made->references > 0)
            continue;
        dlclose(made->library);
        free(made->name);
        YK_REMOVE(all.kernels, index);
    }
    if (all.kernels.count == 0) {
        free(all.kernels.items);
        memset(&all.kernels, 0, sizeof all.kernels);
    }
}

void yk_text_kernels_keep(bool keep)
{
    pthread_mutex_lock(&all.lock);
    all.keeps = keep;
    unload_unused();
    pthread_mutex_unlock(&all.lock);
}

/* A binding may ask for a kernel at each use, and the runtime should know it again. */
static const yk_kernel *share(const char *name, const char *text)
{
    const yk_kernel *found = NULL;
    pthread_mutex_lock(&all.lock);
    YK_EACH(text_kernel, made, all.kernels)
        if (!found && strcmp(made->name, name) == 0 && strcmp(made->text, text) == 0) {
            made->references++;
            found = made->kernel;
        }
    pthread_mutex_unlock(&all.lock);
    return found;
}

static yk_status add(const char *name, const char *text, const yk_kernel **kernel)
{
    text_kernel made = {.name = malloc(strlen(name) + strlen(text) + 2), .references = 1};
    if (!made.name)
        return YK_OUT_OF_MEMORY();
    made.text = stpcpy(made.name, name) + 1;
    stpcpy(made.text, text);
    yk_status status = yk_text_kernel_build(name, text, &made.library, &made.kernel);
    if (status == YK_OK) {
        pthread_mutex_lock(&all.lock);
        status = YK_PUSH(all.kernels, made);
        pthread_mutex_unlock(&all.lock);
    }
    if (status == YK_OK) {
        *kernel = made.kernel;
        return YK_OK;
    }
    if (made.library)
        dlclose(made.library);
    free(made.name);
    return status;
}

static bool is_identifier(const char *name)
{
    static const char digits[] = "0123456789";
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return !strchr(digits, name[0]) && name[strspn(name, allowed)] == '\0';
}

yk_status yk_kernel_create(const yk_kernel **kernel, const char *name, const char *text)
{
    if (!kernel)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the place for the kernel is NULL");
    *kernel = NULL;
    if (!name || !text)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the kernel's %s is NULL", name ? "text" : "name");
    if (!is_identifier(name))
        return YK_FAIL(YK_ERROR_ARGUMENT, "the kernel's name '%.64s' is not an identifier", name);
    *kernel = share(name, text);
    const yk_status status = *kernel ? YK_OK : add(name, text, kernel);
    return status == YK_OK ? YK_OK : YK_FAIL(status, "kernel '%s': %s", name, yk_error_message());
}

yk_status yk_kernel_destroy(const yk_kernel *kernel)
{
    bool is_known = !kernel;
    pthread_mutex_lock(&all.lock);
    YK_EACH(text_kernel, made, all.kernels)
        if (made->kernel == kernel && made->references > 0) {
            made->references--;
            is_known = true;
        }
    unload_unused();
    pthread_mutex_unlock(&all.lock);
    return is_known ? YK_OK
                    : YK_FAIL(YK_ERROR_ARGUMENT,
                              "the kernel is not from yk_kernel_create, or is destroyed already");
}
