/* Lets the library, which is C, catch C++ exceptions. Each file that is compiled with exceptions
 * lends it a try block, for the callbacks of its program or shared object. Not for direct use. */
#ifndef YOKE_DETAIL_EXCEPTIONS_H
#define YOKE_DETAIL_EXCEPTIONS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls `call(context)`. If that throws, it passes the exception's text to `caught`, and returns
 * false. */
typedef bool (*yk_catcher_)(void (*call)(void *), void *context, void (*caught)(const char *));

/* `change` is 1 when the catcher's code has been loaded, and -1 before it is unloaded. C++ refers
 * to it weakly, since a program may include the headers and open the library later. */
#ifdef __cplusplus
__attribute__((weak))
#endif
__attribute__((visibility("default"))) void
yk_catcher_count_(yk_catcher_ catcher, int change);

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && defined(__cpp_exceptions) && !defined(__CUDA_ARCH__)
extern "C++" {
#include <exception>

namespace
{

const struct yk_catcher_loan_ {
    yk_catcher_loan_() noexcept
    {
        count(1);
    }
    ~yk_catcher_loan_()
    {
        count(-1);
    }

    static void count(int change) noexcept
    {
        if (yk_catcher_count_ != nullptr)
            yk_catcher_count_(attempt, change);
    }

    static bool attempt(void (*call)(void *), void *context, void (*caught)(const char *))
    {
        try {
            call(context);
            return true;
        } catch (const std::exception &exception) {
            caught(exception.what());
        } catch (const char *text) {
            caught(text);
        } catch (...) {
            /* A thread that is being cancelled must go on unwinding. */
            if (!std::current_exception())
                throw;
            caught("(not a std::exception)");
        }
        return false;
    }
} yk_lent_catcher_; /* NOLINT(misc-definitions-in-headers): each file is to have one */

} // namespace
}
#endif

#endif
