// Starts subject.c, a user's program, in the circumstances that only a new process can be given.
#include "support/runtime.hpp"

#include <dlfcn.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <regex>
#include <set>

namespace fs = std::filesystem;
using Text = std::string;

namespace
{

const Text cannot = "exit 77";

Text variable(const char *name)
{
    const char *value = std::getenv(name);
    if (value == nullptr)
        throw std::runtime_error(Text(name) + " is not set; run this through `meson test`");
    return value;
}

Text quoted_path(const Text &path)
{
    return "'" + std::regex_replace(path, std::regex("'"), "'\\''") + "'";
}

Text read(const fs::path &path)
{
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

void write(const fs::path &path, const Text &content)
{
    fs::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << content;
}

// Both streams, and then the exit code unless it is 0.
Text shell(const Text &command)
{
    FILE *pipe = popen((command + " 2>&1").c_str(), "r");
    Text output;
    for (int character = 0; pipe != nullptr && (character = fgetc(pipe)) != EOF;)
        output += char(character);
    const int status = pipe != nullptr ? pclose(pipe) : -1;
    return status == 0 ? output : output + "exit " + std::to_string(WEXITSTATUS(status));
}

// `variables` are words for `env`. One core, unless they say otherwise.
Text run(const Text &variables, const Text &words = "")
{
    return shell("YOKE_DEVICES=cpu:1 env " + variables + " timeout -s KILL 100 " +
                 quoted_path(variable("TEST_SUBJECT")) + " " + words);
}

const Text right = "cpu0 right\n";

Text on_all_devices()
{
    return " YOKE_DEVICES=" + test::suite_devices() + " ";
}

Text right_on_all()
{
    return test::suite_devices() == "cpu:2" ? "cpu0 cpu1 right\n" : "cpu0 opencl0 right\n";
}

struct Folder {
    Folder() : path(fs::temp_directory_path() / "yoke-test-XXXXXX")
    {
        REQUIRE(mkdtemp(path.data()) != nullptr);
    }
    ~Folder()
    {
        std::error_code ignored;
        fs::permissions(path, fs::perms::owner_all, ignored);
        fs::remove_all(path, ignored);
    }

    Text as(const Text &name) const
    {
        return " " + name + "=" + quoted_path(path) + " ";
    }

    Text path;
};

// With no driver to load, a start is quick.
Text without_opencl()
{
    static const Folder empty;
    return empty.as("OCL_ICD_VENDORS");
}

Text at_home(const Folder &home)
{
    return "-u XDG_CACHE_HOME" + home.as("HOME") + "YOKE_HISTORY=1 ";
}

const Text dmda = " YOKE_SCHED=starpu:dmda ";

int count_cores()
{
    yk_survey *survey = nullptr;
    REQUIRE_OK(yk_survey_create(&survey));
    int cores = 0;
    while (yk_survey_device(survey, cores) != nullptr &&
           yk_survey_device(survey, cores)->kind == YK_CPU)
        cores++;
    yk_survey_destroy(survey);
    return cores;
}

std::set<Text> words_in(const Text &text, const Text &prefix)
{
    std::set<Text> words;
    for (size_t at = text.find(prefix); at != Text::npos; at = text.find(prefix, at + 1))
        words.insert(text.substr(
            at, text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789", at) - at));
    words.erase(prefix);
    return words;
}

} // namespace

// ---- Folders ----

TEST_CASE("a home that is unset, missing or read-only is done without", "[home]")
{
    const Folder home, temporary;
    const Text common = without_opencl() + temporary.as("TMPDIR") + GENERATE(Text(), dmda);
    CHECK(run("-u XDG_CACHE_HOME -u HOME YOKE_HISTORY=1" + common) == right);
    write(home.path + "/file", "");
    CHECK(run("XDG_CACHE_HOME=" + quoted_path(home.path + "/file") + common) == right);
    fs::remove(home.path + "/file");
    fs::permissions(home.path, fs::perms::owner_read | fs::perms::owner_exec);
    CHECK(run(at_home(home) + common, "unprivileged") == right);
    CHECK(fs::is_empty(home.path));
    CHECK(fs::is_empty(temporary.path));
}

TEST_CASE("a temporary folder that will not do is passed over, and with none there is an error",
          "[home]")
{
    const Folder home;
    CHECK(run(without_opencl() + "TMPDIR=" + quoted_path(home.path + "/missing")) == right);
    fs::create_directory(home.path + "/" + Text(240, 'x'));
    CHECK(run(without_opencl() + "TMPDIR=" + quoted_path(home.path + "/" + Text(240, 'x'))) ==
          right);
    CHECK_THAT(run(at_home(home) + without_opencl(), "full-disks"),
               Mentions("file error: StarPU needs a temporary folder") && !Mentions("exit"));
}

TEST_CASE("a full home is done without", "[full]")
{
    const Folder home;
    const Text outcome = run(at_home(home) + without_opencl() + dmda, "full-home");
    if (outcome == cannot)
        return test::skip("this process may not mount a file system of its own");
    CHECK(outcome == right);
    CHECK(run(at_home(home) + without_opencl(), "full-home") == right);
}

TEST_CASE("StarPU's own files are neither read nor changed", "[home]")
{
    const Folder cache;
    const fs::path config = cache.path + "/.starpu/sampling/bus/here.config";
    write(config, "");
    const Text variables = without_opencl() + cache.as("XDG_CACHE_HOME") + "STARPU_HOSTNAME=here ";
    CHECK(run(variables) == right);
    CHECK(run(variables +
              "STARPU_PERF_MODEL_DIR=" + quoted_path(cache.path + "/.starpu/sampling")) == right);
    CHECK(read(config).empty());
}

TEST_CASE("of eight first runs at once, none measures the buses and all are right", "[home]")
{
    const Folder home;
    const Text variables = at_home(home) + dmda + "STARPU_SILENT=0 POCL_DEVICES=pthread";
    std::vector<std::future<Text>> runs(8);
    for (auto &each : runs)
        each = std::async(std::launch::async, [&] { return run(variables); });
    for (auto &each : runs)
        CHECK_THAT(each.get(), Mentions(right) && !Mentions("exit") && !Mentions("calibrating"));
}

TEST_CASE("with no OpenCL platform the cores work, and asking for a device is an error",
          "[platform]")
{
    CHECK(run(without_opencl()) == right);
    CHECK(run(without_opencl() + "YOKE_DEVICES=opencl") ==
          "invalid argument: YOKE_DEVICES: devices 'opencl': no opencl device can be used: no "
          "OpenCL platform is installed\n");
}

TEST_CASE("a driver that cannot do without its cache is an error, and leaves the cores",
          "[platform]")
{
    const Folder home;
    fs::permissions(home.path, fs::perms::owner_read | fs::perms::owner_exec);
    CHECK(run(at_home(home), "unprivileged") == right);
    CHECK_THAT(run(at_home(home) + "YOKE_DEVICES=opencl:1", "unprivileged"),
               (Mentions("POCL_CACHE_DIR") || Mentions("opencl0 right")) && !Mentions("exit"));
}

// ---- Variables ----

TEST_CASE("a malformed YOKE_* value is an error that names it", "[variables]")
{
    for (const Text setting :
         {"DEVICES=cpu:-1", "SCHED=fast", "HISTORY=yes", "REPRODUCIBLE=2", "CHECK=on",
          "REPORT=true", "TRACE=run.txt", "GRID=2x", "OVERLAP=1", "CACHE_BYTES=1M",
          "CACHE_BYTES=99999999999999999999", "MESSAGE_LIMIT=0", "CUDA_PIN=no", "CUDA_CHECK=ampere",
          "FMA=on", "COMPILE=later", "COMPILE_SECONDS=0", "KERNEL_CACHE_BYTES=1G"})
        CHECK_THAT(run(without_opencl() + "YOKE_" + setting),
                   Mentions("invalid argument: ") &&
                       Mentions("YOKE_" + setting.substr(0, setting.find('='))) &&
                       !Mentions("exit"));
}

TEST_CASE("an unknown YOKE_* name draws a warning, with the nearest", "[variables]")
{
    const Text warning = "yoke: warning: ";
    CHECK(run(without_opencl() + "YOKE_DEVICE=cpu:2 YOKE_SCHEDULER=ws YOKE_TARCE=/a.json "
                                 "yoke_check=1 YOKE_CUDA_CHEK=80 YOKE_THREADS=4 YOKE_ROOT=/opt") ==
          warning + "YOKE_DEVICE is ignored; did you mean YOKE_DEVICES?\n" + warning +
              "YOKE_SCHEDULER is ignored; did you mean YOKE_SCHED?\n" + warning +
              "YOKE_TARCE is ignored; did you mean YOKE_TRACE?\n" + warning +
              "yoke_check is ignored; did you mean YOKE_CHECK?\n" + warning +
              "YOKE_CUDA_CHEK is ignored; did you mean YOKE_CUDA_CHECK?\n" + warning +
              "YOKE_THREADS is ignored; Yoke " + yk_version() + " has no such variable\n" + right);
}

TEST_CASE("the manual's variables are all known", "[variables]")
{
    const Text manual = read(variable("TEST_MANUAL"));
    const std::set<Text> names = words_in(manual.substr(0, manual.find("\n## ")), "YOKE_");
    REQUIRE(names.count("YOKE_STARPU") == 1);
    Text variables = without_opencl();
    for (const Text &name : names)
        variables += name + "=x ";
    CHECK_THAT(run(variables), Mentions("invalid argument") && !Mentions("warning"));
}

TEST_CASE("no STARPU_* variable ends the process or changes a result", "[variables]")
{
    Dl_info library;
    REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "starpu_init"), &library) != 0);
    std::set<Text> names = words_in(read(library.dli_fname), "STARPU_");
    REQUIRE(names.count("STARPU_DISABLE_KERNELS") == 1);
    names.erase("STARPU_PERF_MODEL_DIR");
    const auto all_set_to = [&](const Text &value) {
        Text variables;
        for (const Text &name : names)
            variables.append(name).append("=").append(value).append(" ");
        return variables;
    };
    CHECK(run(without_opencl() + all_set_to("")) == right);
    // Those that Yoke passes on are refused, one after the other.
    const Text manual = read(variable("TEST_MANUAL"));
    for (Text outcome; (outcome = run(without_opencl() + all_set_to("-1/x"))) != right;) {
        CAPTURE(outcome);
        REQUIRE(outcome.find("invalid argument: STARPU_") == 0);
        const Text name = *words_in(outcome, "STARPU_").begin();
        CHECK_THAT(manual, Mentions(name));
        REQUIRE(names.erase(name) == 1);
    }
    CHECK(run(on_all_devices() + all_set_to("1") + "STARPU_SCHED=eager") == right_on_all());
    CHECK(run(on_all_devices() + all_set_to("x") + dmda + "STARPU_SCHED_BETA=2.5") ==
          right_on_all());
}

// ---- The process ----

TEST_CASE("a new process finds its handlers, locale, affinity and environment unchanged", "[guest]")
{
    CHECK(run(on_all_devices() + "POCL_KERNEL_CACHE=0") == right_on_all());
}

TEST_CASE("a program may exit with work pending", "[guest]")
{
    CHECK(run("", "abandon") == "left\n");
    CHECK(run(on_all_devices() + "ASAN_OPTIONS=detect_leaks=0", "abandon") == "left\n");
}

TEST_CASE("a program may use StarPU before Yoke or within it, but not around it", "[guest]")
{
    const Folder home;
    const Text quiet = "STARPU_SILENT=1 STARPU_NCPU=1 ";
    CHECK(run(at_home(home) + quiet + without_opencl(), "starpu-before") == right);
    CHECK(run(quiet, "starpu-within") == right);
    CHECK(run(quiet + on_all_devices(), "starpu-within") == right_on_all());
    CHECK(run(at_home(home) + quiet + without_opencl(), "starpu-around") ==
          "not allowed now: StarPU is running in this process already, and Yoke must be the one to "
          "start it\nStarPU goes on\n");
}

TEST_CASE("a decimal comma reaches no kernel and no file", "[locale]")
{
    const Folder home;
    write(home.path + "/source",
          "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    shell("localedef -c -i " + quoted_path(home.path + "/source") + " " +
          quoted_path(home.path + "/comma"));
    const Text variables = home.as("LOCPATH"),
               at_own_home = at_home(home) + variables + without_opencl();
    const Text first = run(at_own_home + "YOKE_DEVICES=cpu:2 YOKE_SCHED=lp YOKE_REPORT=1", "comma");
    if (first == cannot)
        return test::skip("localedef cannot make a locale here");
    CHECK(std::regex_search(first, std::regex(R"(Yoke: \d+\.\d+ seconds[^]*cpu1 right\n$)")));
    // Each reads what the one before has written.
    for (const char *words : {"comma", "", "comma"})
        CHECK(run(at_own_home + "YOKE_DEVICES=cpu:2", words) == "cpu0 cpu1 right\n");
    CHECK(run(at_own_home + dmda + "STARPU_SCHED_BETA=0.5", "comma") == right);
    for (const char *format : {".json", ".paje", ".prv", ".dot"}) {
        const Text trace = home.path + "/run" + format;
        CHECK(run(variables + on_all_devices() + "YOKE_TRACE=" + quoted_path(trace), "comma") ==
              right_on_all());
        // Paraver's heading has a list of counts.
        const Text text = read(trace).substr(read(trace).find('\n'));
        CHECK_FALSE(std::regex_search(std::regex_replace(text, std::regex(R"(\[[-\d,]*\])"), ""),
                                      std::regex(R"(\d,\d)")));
    }
    for (const auto &entry : fs::recursive_directory_iterator(home.path + "/.cache"))
        if (entry.is_regular_file())
            CHECK_FALSE(std::regex_search(read(entry.path()), std::regex(R"(\d,\d\d)")));
}

// ---- Cores ----

TEST_CASE("the workers keep within the process's affinity", "[cores]")
{
    CHECK(run("YOKE_DEVICES=cpu", "one-cpu count-cpus") == "cpu0 on 1 right\n");
    CHECK_THAT(run(on_all_devices(), "one-cpu count-cpus"), Mentions(" on 1 right\n"));
}

TEST_CASE("a control group's CPU quota limits the default number of cores", "[cores]")
{
    const Folder proc;
    const auto cores = [&](const Text &devices = "cpu") {
        const Text outcome = run(without_opencl() + proc.as("TEST_PROC") +
                                 "HWLOC_SYNTHETIC='core:4 pu:1' YOKE_DEVICES=" + devices);
        CHECK_THAT(outcome, Mentions("right"));
        return std::count(outcome.begin(), outcome.end(), ' ');
    };
    const Text top = proc.path + "/groups";
    CHECK(cores() == 4);
    SECTION("version 2")
    {
        write(proc.path + "/mountinfo", "27 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 27 0:26 / " + top +
                                            " rw,nosuid shared:4 - cgroup2 cgroup2 rw\n");
        write(proc.path + "/cgroup", "0::/jobs/mine\n");
        write(top + "/jobs/mine/cpu.max", "max 100000\n");
        write(top + "/jobs/other/cpu.max", "1000 100000\n");
        CHECK(cores() == 4);
        write(top + "/jobs/mine/cpu.max", "125000 50000\n");
        CHECK(cores() == 3);
        write(top + "/jobs/cpu.max", "20000 100000\n");
        CHECK(cores() == 1);
        CHECK(cores("cpu:2") == 2);
    }
    SECTION("version 1, in a container")
    {
        write(proc.path + "/mountinfo",
              "31 27 0:27 /box/7 " + top + "/set rw - cgroup cgroup rw,cpuset\n32 27 0:28 /box/7 " +
                  top + "/time rw - cgroup cgroup rw,cpu,cpuacct\n");
        write(proc.path + "/cgroup", "5:cpuset:/box/7\n4:cpu,cpuacct:/box/7/step\n0::/\n");
        write(top + "/time/step/cpu.cfs_period_us", "100000\n");
        write(top + "/time/step/cpu.cfs_quota_us", "-1\n");
        CHECK(cores() == 4);
        write(top + "/time/step/cpu.cfs_quota_us", "200000\n");
        CHECK(cores() == 2);
    }
}

TEST_CASE("the cores that OpenMP has taken from the first thread are still used", "[openmp]")
{
    const Text variables = without_opencl() + "YOKE_DEVICES=cpu ";
    const Text unbound = run(variables, "openmp count-cpus");
    if (unbound == cannot || count_cores() < 2)
        return test::skip("this needs OpenMP and two cores");
    CHECK_THAT(unbound, Mentions("cpu1 ") && Mentions("right"));
    CHECK(run(variables + "OMP_PROC_BIND=true", "openmp count-cpus") == unbound);
    CHECK(run(variables + "OMP_PROC_BIND=spread OMP_PLACES=cores", "openmp count-cpus") == unbound);
}
