#include "made_up.hpp"

#include "report/print.h"

#include <algorithm>
#include <numeric>

namespace test
{

using std::string;
using std::to_string;

namespace
{

int rank_of(const string &name)
{
    return name.find(':') == string::npos ? 0 : std::stoi(name);
}

string list_of(const std::vector<int> &ids)
{
    string list;
    for (const int id : ids)
        list += (list.empty() ? "" : ",") + to_string(id);
    return "[" + list + "]";
}

string text_member(const string &key, const string &text)
{
    return "\"" + key + "\":\"" + text + "\"";
}

yk_status read(string text, trace **result)
{
    FILE *file = tmpfile();
    REQUIRE(file != nullptr);
    fwrite(text.data(), 1, text.size(), file);
    rewind(file);
    const yk_status status = trace_read(file, "made-up.json", result);
    fclose(file);
    return status;
}

int64_t sum(const ledger &ledger)
{
    REQUIRE(*std::min_element(ledger.of, ledger.of + USES) >= 0);
    return std::accumulate(ledger.of, ledger.of + USES, int64_t{0});
}

} // namespace

MadeUp::MadeUp(const std::vector<string> &workers, const string &scheduler)
    : scheduler_(scheduler), worker_count_(workers.size())
{
    for (const string &worker : workers)
        lane(worker, rank_of(worker));
}

int MadeUp::lane(const string &name, int rank)
{
    const auto tid = std::find(names_.begin(), names_.end(), name) - names_.begin() + 1;
    if (static_cast<size_t>(tid) > names_.size()) {
        names_.push_back(name);
        lanes_ += ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":" + to_string(rank + 1) +
                  ",\"tid\":" + to_string(tid) + ",\"args\":{" + text_member("name", name) + "}}";
    }
    return static_cast<int>(tid);
}

void MadeUp::add(const char *category, int tid, double start, double end, const string &args)
{
    slices_ += ",\n{\"ph\":\"X\"," + text_member("cat", category) + ",\"tid\":" + to_string(tid) +
               ",\"ts\":" + to_string(start) + ",\"dur\":" + to_string(end - start) +
               ",\"args\":{" + args + "}}";
}

int MadeUp::add_step(const char *category, int tid, const Step &step, const string &args)
{
    add(category, tid, step.start, step.end,
        "\"id\":" + to_string(++steps_) + ",\"submitted\":" + to_string(step.submitted) +
            ",\"after\":" + list_of(step.after) + args + step.more);
    return steps_;
}

int MadeUp::task(int worker, const string &kernel, const Step &step)
{
    return add_step("kernel", worker + 1, step,
                    "," + text_member("kernel", kernel) +
                        R"(,"type":"task","range":[[0,1,1]],"iterations":1,"depends":)" +
                        list_of(step.after));
}

int MadeUp::chunk(int worker, const string &kernel, int pass, int iterations, const Step &step)
{
    return add_step("kernel", worker + 1, step,
                    "," + text_member("kernel", kernel) +
                        R"(,"type":"chunk","range":[[0,8,2],[1,5,1]],"depends":[],"pass":)" +
                        to_string(pass) + ",\"submission\":" + to_string(pass + 1) +
                        ",\"iterations\":" + to_string(iterations));
}

int MadeUp::copy(int worker, const string &kernel, const Step &step)
{
    return add_step("copy", worker + 1, step,
                    "," + text_member("kernel", kernel) +
                        R"(,"submission":1,"bytes":1000000,"from":"host","to":"opencl0")");
}

int MadeUp::combine(const Step &step)
{
    return add_step("combine", lane("host", 0), step, "");
}

int MadeUp::message(const Step &send, const Step &receive)
{
    const string common = R"(,"bytes":800,"from":0,"to":1,"match":)";
    const int id = add_step("send", lane("0:messages", 0), send, common + to_string(steps_ + 2));
    add_step("receive", lane("1:messages", 1), receive, common + to_string(id));
    return id;
}

void MadeUp::transfer(int worker, double start, double end, const string &kernel)
{
    add("transfer", lane("transfers", 0), start, end,
        R"("bytes":500,"from":"host","to":"opencl0","worker":)" + to_string(worker + 1) +
            (kernel.empty() ? "" : "," + text_member("kernel", kernel)));
}

void MadeUp::wait(double start, double end)
{
    add("wait", lane("caller", 0), start, end, text_member("for", "results"));
}

void MadeUp::build(const string &kernel, double start, double end)
{
    add("build", lane("caller", 0), start, end, text_member("kernel", kernel) + ",\"worker\":1");
}

string MadeUp::text() const
{
    string workers;
    for (size_t worker = 0; worker < worker_count_; worker++) {
        const string &name = names_[worker];
        workers += string(worker > 0 ? ",{" : "{") + text_member("name", name) + "," +
                   text_member("kind", name.find("cpu") != string::npos ? "cpu" : "opencl") +
                   R"(,"model":"made up","pid":)" + to_string(rank_of(name) + 1) +
                   ",\"tid\":" + to_string(worker + 1) + "}";
    }
    return "{\"traceEvents\":[\n"
           R"({"ph":"M","name":"yoke","pid":1,"args":{"format":1,"version":"0","machine":"paper",)"
           R"("simulated":false,"complete":true,"ranks":)" +
           to_string(rank_of(names_[worker_count_ - 1]) + 1) + "," +
           text_member("scheduler", scheduler_) + ",\"workers\":[" + workers + "]}}" + lanes_ +
           slices_ + "\n]}\n";
}

string replaced(string text, const string &from, const string &to)
{
    CAPTURE(from);
    REQUIRE(text.find(from) != string::npos);
    return text.replace(text.find(from), from.size(), to);
}

string refusal(const string &text)
{
    trace *result = nullptr;
    const yk_status status = read(text, &result);
    trace_destroy(result);
    REQUIRE(status == YK_ERROR_ARGUMENT);
    return yk_error_message();
}

Analysed::Analysed(const string &text) : analysis{}, owned_(nullptr, trace_destroy)
{
    ::trace *result = nullptr;
    const yk_status status = read(text, &result);
    owned_.reset(result);
    INFO(yk_error_message());
    REQUIRE(status == YK_OK);
    REQUIRE(analyse(result, this) == YK_OK);

    const int64_t span = trace->end - trace->begin;
    REQUIRE(sum(losses.path) == span);
    REQUIRE(sum(losses.total) == losses.worker_count * span);
    for (int worker = 0; worker < trace->worker_count; worker++)
        REQUIRE(sum(losses.workers[worker].spent) ==
                (trace->workers[worker].same_as == worker ? span : 0));
}

Analysed::~Analysed()
{
    analysis_free(this);
}

double Analysed::lost_to(use use) const
{
    return static_cast<double>(losses.total.of[use]) / 1000;
}

string Analysed::name_of(int kernel) const
{
    return kernel == TRACE_NONE ? "" : trace->kernels.items[kernel];
}

std::vector<int> Analysed::path_ids() const
{
    std::vector<int> ids;
    for (int slice = 0; slice < trace->slice_count; slice++)
        if (losses.on_path[slice] && trace->slices[slice].id > 0)
            ids.push_back(static_cast<int>(trace->slices[slice].id));
    return ids;
}

string Analysed::printed() const
{
    char *buffer = nullptr;
    size_t size = 0;
    FILE *file = open_memstream(&buffer, &size);
    REQUIRE(report_print(this, file) == YK_OK);
    fclose(file);
    string text(buffer, size);
    free(buffer);
    return text;
}

} // namespace test
