// NVRTC and the driver. The host's C++ compiler builds each kernel.
#include "launch.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <unistd.h>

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
    StandInKernel kernel;
};

struct CUmod_st {
    void *library;
    int device;
    std::map<std::string, CUfunc_st> functions;
};

namespace
{

CUctx_st contexts[stand_in::device_count] = {{0}, {1}, {2}, {3}};

std::string contents_of(const std::string &path)
{
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
}

// The result appears whole or not at all, since other threads and processes may want it too.
bool compile(const std::string &text, const std::string &options, const std::string &result,
             std::string &log)
{
    const std::string own = result + "." + std::to_string(gettid());
    std::ofstream(own + ".cpp") << text;
    const std::string command =
        "env -u LD_PRELOAD c++ -std=c++20 -O1 -w -Wno-narrowing -fPIC -ffp-contract=off "
        "-fno-strict-aliasing -DSTAND_IN_KERNEL -D__CUDA_ARCH__=800 " +
        options + " '" + own + ".cpp' -o '" + own + "' 2>'" + own + ".log'";
    const bool built = std::system(command.c_str()) == 0;
    log = contents_of(own + ".log");
    std::filesystem::remove(own + ".cpp");
    std::filesystem::remove(own + ".log");
    if (built)
        std::filesystem::rename(own, result);
    return built;
}

std::string cached_path(const std::string &text)
{
    return KERNEL_CACHE "/" + std::to_string(std::hash<std::string>()(text));
}

// Reading the headers would take most of a kernel's time.
std::string precompile_header()
{
    const std::string text = contents_of(KERNEL_SIDE);
    std::string header = cached_path(text) + ".hpp", log;
    std::filesystem::create_directories(KERNEL_CACHE);
    std::error_code exists;
    std::filesystem::create_symlink(KERNEL_SIDE, header, exists);
    if (!std::filesystem::exists(header + ".gch"))
        compile(text, "-x c++-header", header + ".gch", log);
    return header;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *text, const char * /*name*/,
                               int /*count*/, const char *const * /*headers*/,
                               const char *const * /*names*/)
{
    const std::string barriers = std::strstr(text, "yk_barrier();") != nullptr ? "true" : "false";
    std::string all = text;
    const std::string dynamic = "extern __shared__";
    if (const size_t at = all.find(dynamic); at != std::string::npos)
        all.replace(at, dynamic.size(), "extern");
    for (const std::string name : {"yk_main", "yk_finish"})
        if (all.find("void " + name + "(") != std::string::npos)
            all.append("\nextern \"C\" const StandInKernel stand_in_" + name)
                .append(" = STAND_IN_DESCRIBE(" + name)
                .append(", " + barriers + ");\n");
    *program = new _nvrtcProgram{all, "", ""};
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int /*count*/,
                                const char *const * /*options*/)
{
    static const std::string header = precompile_header();
    {
        const Guard guard(mutex);
        stand_in::counts.compilations++;
    }
    // As the real one's, this library's static objects go at exit.
    static struct Compilations {
        std::atomic<int> running;
        ~Compilations()
        {
            require(running == 0, "the process exits while NVRTC runs");
        }
    } slow;
    if (std::getenv("STAND_IN_SLOW_COMPILER") != nullptr) {
        slow.running++;
        sleep(1);
        slow.running--;
    }
    program->library = cached_path(header + program->text) + ".so";
    return std::filesystem::exists(program->library) ||
                   compile(program->text, "-shared -include '" + header + "'", program->library,
                           program->log)
               ? NVRTC_SUCCESS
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
    void *kernel = dlsym(module->library, (std::string("stand_in_") + name).c_str());
    if (kernel == nullptr)
        return CUDA_ERROR_NOT_FOUND;
    *function = &module->functions[name];
    **function = {module->device, *static_cast<StandInKernel *>(kernel)};
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    require(module->device == stand_in::current_device(), "a module is in another context");
    dlclose(module->library);
    delete module;
    return static_cast<CUresult>(stand_in::refusal(__func__));
}

// The variable gives the threads of one multiprocessor.
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction /*function*/, int size,
                                                     size_t /*shared*/)
{
    MAY_BE_REFUSED(CUresult);
    const char *threads = std::getenv("STAND_IN_RESIDENT_THREADS");
    *blocks = threads != nullptr ? std::max(1, std::stoi(threads) / size) : 2;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned width,
                        unsigned height, unsigned depth, unsigned shared_bytes, CUstream stream,
                        void **arguments, void ** /*extra*/)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(CUresult);
    require(function->device == stream->device, "a launch's function is another device's");
    stand_in::launch(function->kernel, {{x, y, z}, {width, height, depth}, shared_bytes}, stream,
                     arguments);
    return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
