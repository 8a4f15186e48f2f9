// NVRTC and the driver. The host's C++ compiler builds each kernel.
#include "kernel_side.hpp"
#include "machine.hpp"

#include <nvrtc.h>

#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

using stand_in::Guard;
using stand_in::mutex;
using stand_in::require;

struct _nvrtcProgram {
    std::string text, log, library; // the library's path is the "cubin"
};

struct CUctx_st {
    int device;
};

struct CUfunc_st {
    int device;
    stand_in_binder bind;
    bool has_barriers;
};

struct CUmod_st {
    void *library;
    int device;
    std::map<std::string, CUfunc_st> functions;
};

stand_in_index stand_in_thread, stand_in_block, stand_in_block_size, stand_in_grid_size;

namespace
{

CUctx_st contexts[stand_in::device_count] = {{0}, {1}, {2}, {3}};

constexpr size_t stack_bytes = 64 << 10;

struct Thread {
    ucontext_t context;
    char stack[stack_bytes];
};

ucontext_t scheduler;
std::vector<std::unique_ptr<Thread>> threads;
const std::function<void()> *running;
unsigned finished;

void run_thread()
{
    (*running)();
    finished++;
}

void run_block_in_turns(const std::function<void()> &kernel, unsigned size)
{
    running = &kernel;
    for (unsigned index = 0; index < size; index++) {
        if (threads.size() == index)
            threads.push_back(std::make_unique<Thread>());
        ucontext_t &context = threads[index]->context;
        getcontext(&context);
        context.uc_stack = {threads[index]->stack, 0, stack_bytes};
        context.uc_link = &scheduler;
        makecontext(&context, run_thread, 0);
    }
    for (finished = 0; finished == 0;)
        for (stand_in_thread.x = 0; stand_in_thread.x < size; stand_in_thread.x++)
            swapcontext(&scheduler, &threads[stand_in_thread.x]->context);
    require(finished == size, "some of a block's threads did not reach a barrier");
}

void run_grid(const std::function<void()> &kernel, unsigned blocks, unsigned size, bool in_turns)
{
    stand_in_grid_size = {blocks, 1, 1};
    stand_in_block_size = {size, 1, 1};
    for (stand_in_block.x = 0; stand_in_block.x < blocks; stand_in_block.x++) {
        if (in_turns)
            run_block_in_turns(kernel, size);
        for (stand_in_thread.x = 0; !in_turns && stand_in_thread.x < size; stand_in_thread.x++)
            kernel();
    }
}

bool compile(_nvrtcProgram &program)
{
    const std::string own = program.library + "." + std::to_string(getpid());
    std::ofstream(own + ".cpp") << program.text;
    const std::string command =
        "env -u LD_PRELOAD c++ -std=c++20 -O1 -w -Wno-narrowing -shared -fPIC "
        "-ffp-contract=off -DSTAND_IN_KERNEL -include '" KERNEL_SIDE "' '" +
        own + ".cpp' -o '" + own + "' 2>'" + own + ".log'";
    const bool built = std::system(command.c_str()) == 0;
    std::ifstream log(own + ".log");
    program.log.assign(std::istreambuf_iterator<char>(log), {});
    std::filesystem::remove(own + ".cpp");
    std::filesystem::remove(own + ".log");
    if (built)
        std::filesystem::rename(own, program.library);
    return built;
}

} // namespace

void stand_in_barrier()
{
    swapcontext(&threads[stand_in_thread.x]->context, &scheduler);
}

void *stand_in_reach(const void *pointer)
{
    return stand_in::reach(pointer, stand_in::current_device());
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *text, const char * /*name*/,
                               int /*count*/, const char *const * /*headers*/,
                               const char *const * /*names*/)
{
    const bool barriers = std::strstr(text, "yk_barrier();") != nullptr;
    *program = new _nvrtcProgram;
    (*program)->text = std::string(text) + (barriers ? "\nbool stand_in_has_barriers;\n" : "\n");
    for (const std::string name : {"yk_main", "yk_finish"})
        if (std::strstr(text, ("void " + name + "(").c_str()) != nullptr)
            (*program)
                ->text.append("extern \"C\" stand_in_call stand_in_" + name)
                .append("(void **arguments) { return stand_in_bind(" + name + ", arguments); }\n");
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int /*count*/,
                                const char *const * /*options*/)
{
    std::filesystem::create_directories(KERNEL_CACHE);
    std::ifstream header(KERNEL_SIDE);
    const std::string all = std::string(std::istreambuf_iterator<char>(header), {}) + program->text;
    program->library = KERNEL_CACHE "/" + std::to_string(std::hash<std::string>()(all)) + ".so";
    return std::filesystem::exists(program->library) || compile(*program) ? NVRTC_SUCCESS
                                                                          : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size)
{
    *size = program->log.size() + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log)
{
    std::memcpy(log, program->log.c_str(), program->log.size() + 1);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size)
{
    *size = program->library.size() + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *image)
{
    std::memcpy(image, program->library.c_str(), program->library.size() + 1);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program)
{
    delete std::exchange(*program, nullptr);
    return NVRTC_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*error*/, const char **text)
{
    *text = "an error of the stand-in";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    MAY_BE_REFUSED(CUresult);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    MAY_BE_REFUSED(CUresult);
    RETURN_ON_ERROR(CUresult, stand_in::make_context(device));
    const Guard guard(mutex);
    stand_in::counts.contexts_held++;
    *context = &contexts[device];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/)
{
    const Guard guard(mutex);
    stand_in::counts.contexts_held--;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    stand_in::push_device(context->device);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    *context = &contexts[stand_in::pop_device()];
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    MAY_BE_REFUSED(CUresult);
    void *library = dlopen(static_cast<const char *>(image), RTLD_NOW);
    if (library == nullptr)
        return CUDA_ERROR_INVALID_IMAGE;
    *module = new CUmod_st{library, stand_in::current_device(), {}};
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    MAY_BE_REFUSED(CUresult);
    void *binder = dlsym(module->library, (std::string("stand_in_") + name).c_str());
    if (binder == nullptr)
        return CUDA_ERROR_NOT_FOUND;
    *function = &module->functions[name];
    **function = {module->device, reinterpret_cast<stand_in_binder>(binder),
                  dlsym(module->library, "stand_in_has_barriers") != nullptr};
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    require(module->device == stand_in::current_device(), "a module is in another context");
    dlclose(module->library);
    delete module;
    return static_cast<CUresult>(stand_in::refusal(__func__));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction /*function*/,
                                                     int /*size*/, size_t /*shared*/)
{
    MAY_BE_REFUSED(CUresult);
    *blocks = 2;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned /*y*/, unsigned /*z*/,
                        unsigned size, unsigned /*height*/, unsigned /*depth*/, unsigned /*shared*/,
                        CUstream stream, void **arguments, void ** /*extra*/)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(CUresult);
    require(blocks > 0 && size > 0 && size <= 1024, "a launch has no threads, or too many");
    require(function->device == stream->device && stream->device == stand_in::current_device(),
            "a launch's function, stream and context are not all one device's");
    stand_in::note_launch(stream);
    stream->work.emplace_back(
        [kernel = function->bind(arguments), blocks, size, in_turns = function->has_barriers] {
            run_grid(kernel, blocks, size, in_turns);
        });
    return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
