#include "peer_module.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <utility>

namespace bench
{

PeerModule::PeerModule(std::string name, void *handle) : name_(std::move(name)), handle_(handle)
{
}

std::vector<PeerModule> PeerModule::load(const std::string &set)
{
    const char *elsewhere = std::getenv("BENCH_PEERS");
    const std::filesystem::path folder = elsewhere != nullptr ? elsewhere : PEER_MODULE_FOLDER;
    std::vector<PeerModule> modules;
    for (const char *name : {"gcc", "clang", "oneTBB"}) {
        const std::string path = folder / (set + "-" + name + ".so");
        if (!std::filesystem::exists(path))
            continue;
        void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (handle == nullptr)
            throw std::runtime_error(dlerror());
        modules.push_back({name, handle});
    }
    if (modules.empty())
        throw std::runtime_error("no module of " + set + " is built; build the target `speed`");
    return modules;
}

void *PeerModule::find(const char *symbol) const
{
    void *address = dlsym(handle_, symbol);
    if (address == nullptr)
        throw std::runtime_error("the " + name_ + " peers have no " + symbol);
    return address;
}

void PeerModule::with_team(const std::function<void()> &work) const
{
    function<void(const std::function<void()> &)>("peer_with_team")(work);
}

} // namespace bench
