// One loop on Yoke and on its peers, which take turns on the same cores.
#pragma once

#include "problems.hpp"
#include "sides.hpp"
#include "workload.hpp"

#include <filesystem>
#include <memory>

namespace bench
{

struct Loop {
    std::string name, title;
    int passes; // in a sample, which lasts about a tenth of a second
    // The peers fuse multiplies with adds and Yoke does not, so they round differently.
    double tolerance;
    double target; // for Yoke's speed over OpenMP's
};

// These are run under other conditions too.
inline const Loop jacobi_loop = {"jacobi", "Jacobi 4000²", 20, 1e-12, 2.2};
inline const Loop helmholtz_loop = {"helmholtz", "Helmholtz 4000²", 20, 1e-9, 2.2};
inline const Loop himeno_loop = {"himeno", "Himeno M", 20, 2e-3, 1.35};
inline const Loop wave_loop = {"wave", "25-point wave 256³", 20, 1e-3, 1.35};
inline const Loop kmeans_loop = {"kmeans", "k-means 1,000,000", 8, 1e-6, 0.95};

class Race
{
  public:
    explicit Race(Loop loop);

    // Its samples are taken on the threads of `module`, unless it has its own.
    void add(const std::string &family, const std::string &variant,
             std::shared_ptr<Workload> workload, const PeerModule *module = nullptr);
    // Adds peer_`name` as each compiler built it, or as the one that is named.
    void add_openmp(const std::string &family, const std::string &name, const Problem &problem,
                    const std::string &compiler = "");
    // A first round is not timed.
    void run(int rounds);
    // Throws unless they all agree.
    void compare_results() const;

    // Their figures are the seconds of a pass.
    const Sides &sides() const
    {
        return sides_;
    }

    // The speed of the one family's best over the other's, round by round.
    std::vector<double> speeds(const std::string &family, const std::string &other) const;
    // Each side's median time.
    std::string describe_times() const;

  private:
    Loop loop_;
    Sides sides_;
    std::vector<std::shared_ptr<Workload>> workloads_;
};

// This process's own, which goes when it exits.
const std::filesystem::path &scratch_folder();

// Gives Yoke its default history, and an empty cache folder in place of the user's.
void use_fresh_cache();

// Runs a workload of `make` under YOKE_COMPILE=wait, so that later ones start as a program does
// that has run before.
void fill_cache(const Loop &loop, const std::function<std::shared_ptr<Workload>()> &make);

// A cell of a table, which is bold if it misses its target.
std::string figure_cell(const std::string &figure, bool met);

} // namespace bench
