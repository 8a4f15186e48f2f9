// A C++ plug-in that uses Yoke, for a C program that does not.
#include <yoke.h>

#include <cstdio>
#include <stdexcept>

namespace
{

struct Owner {
    ~Owner()
    {
        if (stops)
            std::printf("stopped: %s\n", yk_status_text(yk_shutdown(runtime)));
    }
    yk_runtime *runtime = nullptr;
    bool stops = false;
};

Owner global_owner;
thread_local Owner thread_owner;

yk_status refuse(const yk_view * /*views*/, void * /*context*/)
{
    throw std::runtime_error("no such key");
}

} // namespace

// Who shuts Yoke down: 's' is a static object, 't' a thread's object, and anything else nobody.
extern "C" int plug_in_run(char stopper)
{
    Owner &owner = stopper == 't' ? thread_owner : global_owner;
    owner.stops = stopper == 's' || stopper == 't';
    YK_TRY(yk_init(&owner.runtime, nullptr));
    const yk_arg number = yk_int(0);
    YK_TRY(yk_call(owner.runtime, refuse, nullptr, 1, &number));
    return yk_wait(owner.runtime) == YK_OK || std::puts(yk_error_message()) < 0;
}
