// Made-up traces, and the analysis of a trace's text.
#pragma once

#include "report/analysis.h"
#include "support/catch.hpp"

#include <memory>
#include <string>
#include <vector>

namespace test
{

// Times are microseconds.
struct Step {
    double start, end;
    std::vector<int> after = {}; // of a kernel, also what it depends on
    double submitted = 0;
    std::string more = {}; // further arguments, each with a comma in front
};

// Names are JSON string contents. The calls that add a step give its id.
class MadeUp
{
  public:
    // A worker's name gives its kind and rank, as in "1:opencl0".
    explicit MadeUp(const std::vector<std::string> &workers, const std::string &scheduler = "auto");

    int task(int worker, const std::string &kernel, const Step &step);
    int chunk(int worker, const std::string &kernel, int pass, int iterations, const Step &step);
    int copy(int worker, const std::string &kernel, const Step &step);
    int combine(const Step &step);
    // From rank 0 to rank 1. Gives the send's id; the receive has the next.
    int message(const Step &send, const Step &receive);
    // With no kernel, it is for a wait.
    void transfer(int worker, double start, double end, const std::string &kernel = "");
    void wait(double start, double end);
    void build(const std::string &kernel, double start, double end);

    std::string text() const;

  private:
    int lane(const std::string &name, int rank);
    void add(const char *category, int tid, double start, double end, const std::string &args);
    int add_step(const char *category, int tid, const Step &step, const std::string &args);

    std::string scheduler_, lanes_, slices_;
    std::vector<std::string> names_;
    size_t worker_count_;
    int steps_ = 0;
};

// Requires that `text` has `from`, and replaces the first.
std::string replaced(std::string text, const std::string &from, const std::string &to);

// The message with which the reader refuses a text.
std::string refusal(const std::string &text);

// It also requires that every ledger adds up.
class Analysed : public analysis
{
  public:
    explicit Analysed(const std::string &text);
    ~Analysed();
    Analysed(const Analysed &) = delete;
    Analysed &operator=(const Analysed &) = delete;

    // Microseconds, of all workers.
    double lost_to(use use) const;
    std::string name_of(int kernel) const;
    std::vector<int> path_ids() const;
    // As `yoke report` prints it.
    std::string printed() const;

  private:
    std::unique_ptr<::trace, void (*)(::trace *)> owned_;
};

} // namespace test
