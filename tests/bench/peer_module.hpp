// Hand-written peers, loaded from shared modules. The same sources are built once for each
// threading runtime, and a module keeps its runtime's symbols to itself, so all can take turns in
// one process. A program that loads them must not link OpenMP.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace bench
{

class PeerModule
{
  public:
    // Loads those of the set's builds that exist, in the order gcc, clang, oneTBB. meson.build
    // lists the sets. Throws if there is none. Modules are never unloaded. BENCH_PEERS names
    // their folder, if it is not the build's.
    static std::vector<PeerModule> load(const std::string &set);

    // "gcc", "clang" or "oneTBB".
    const std::string &name() const
    {
        return name_;
    }

    bool is_openmp() const
    {
        return name_ != "oneTBB";
    }

    // Finds what the module defines with PEER_EXPORT (peers/parallel.hpp), or throws.
    template <class Function> Function *function(const char *symbol) const
    {
        return reinterpret_cast<Function *>(find(symbol));
    }

    // Calls `work` with the module's threads bound, one to a core and the caller among them. On
    // return the caller is unbound, and the others are about to sleep: await_quiet sees to that.
    void with_team(const std::function<void()> &work) const;

  private:
    PeerModule(std::string name, void *handle);
    void *find(const char *symbol) const;

    std::string name_;
    void *handle_;
};

} // namespace bench
