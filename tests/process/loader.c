/* Usage: loader PLUG_IN STOPPER...
 * Loads, runs and unloads the plug-in once for each stopper. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int index = 2; index < argc; index++) {
        void *plug_in = dlopen(argv[1], RTLD_NOW);
        int (*run)(char) = NULL;
        if (plug_in)
            *(void **)&run = dlsym(plug_in, "plug_in_run");
        if (!run || run(argv[index][0]) != 0 || dlclose(plug_in) != 0)
            return 2;
    }
    return puts("unloaded") < 0;
}
