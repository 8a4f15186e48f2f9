// `yoke compare` as a user runs it: with real runs, with faulty schedulers, and with scripted
// times.
#include "apps/program.hpp"
#include "apps/scratch_file.hpp"

#include <chrono>
#include <csignal>
#include <regex>
#include <sstream>
#include <thread>

namespace
{

using test::Json;
using test::Outcome;
using test::shell_word;
using Text = std::string;
using Words = std::vector<Text>;

Words lines_of(const Text &text)
{
    Words lines;
    std::istringstream stream(text);
    for (Text line; std::getline(stream, line);)
        lines.push_back(line);
    return lines;
}

// One key of every row, as compact JSON.
Words column(const Outcome &outcome, const char *key)
{
    CAPTURE(outcome.err);
    Words values;
    for (const Json &run : Json(outcome.out)["runs"].items())
        values.push_back(run[key].dump());
    return values;
}

// See scripted_launcher.sh for `seconds`.
Text scripted_variables(const test::ScratchFile &log, const Text &seconds)
{
    return "PATH=" + shell_word(test::required_variable("TEST_FOLDER")) +
           ":\"$PATH\" TEST_LOG=" + shell_word(log.path()) + " TEST_SECONDS=" + shell_word(seconds);
}

struct Scripted : Outcome {
    Words calls;

    Scripted(const Text &arguments, const Text &seconds) : Outcome()
    {
        const test::ScratchFile log;
        static_cast<Outcome &>(*this) =
            test::yoke("compare --no-bound --ranks 1 --launcher scripted_launcher.sh " + arguments,
                       scripted_variables(log, seconds));
        calls = lines_of(log.content());
    }

    Text schedulers_in_turn() const
    {
        Text order;
        for (const Text &call : calls) {
            std::smatch match;
            REQUIRE(std::regex_search(call, match, std::regex("--sched=(\\S+)")));
            order += (order.empty() ? "" : " ") + match.str(1);
        }
        return order;
    }
};

Text with_faulty_schedulers(const Text &arguments)
{
    return "compare dag --size 4 --duration 0.001 --devices cpu:1 --no-bound --load " +
           shell_word(test::required_variable("TEST_SCHEDULERS")) + " " + arguments;
}

// A zombie counts as gone, since a container may have nobody to reap it.
bool is_gone(const Text &process)
{
    for (int attempt = 0; attempt < 500; attempt++) {
        Text line;
        if (!std::getline(std::ifstream("/proc/" + process + "/stat"), line) ||
            line.find(") Z ") != Text::npos)
            return true;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return false;
}

void check_both_are_gone(const test::ScratchFile &log)
{
    Text first, second;
    REQUIRE(static_cast<bool>(std::istringstream(log.content()) >> first >> second));
    CHECK(is_gone(first));
    CHECK(is_gone(second));
}

} // namespace

TEST_CASE("compare has a verified row for each app, size, device set and scheduler", "[driver]")
{
    const Outcome outcome =
        test::yoke("compare gemm,kmeans --size 40,50 --clusters 2 --devices cpu:1 "
                   "--devices cpu --sched static,lp --repeat 1 --warm-up 0 "
                   "--no-bound --json",
                   "YOKE_SCHED=auto");
    REQUIRE(outcome.exit_code == 0);
    CHECK(outcome.err.empty());
    const Json results(outcome.out);
    Words rows, expected;
    for (const Json &run : results["runs"].items()) {
        CHECK(run["verified"].dump() == "true");
        CHECK(run["simulated"].dump() == "false");
        CHECK(run["seconds"].number() > 0);
        rows.push_back(run["app"].text() + run["size"].text() + run["device_set"].text() +
                       run["scheduler"].text());
    }
    for (const Text app : {"gemm", "kmeans"})
        for (const char *size : {"40", "50"})
            for (const char *devices : {"cpu:1", "cpu"})
                for (const char *scheduler : {"static", "lp"})
                    expected.push_back(app + size + devices + scheduler);
    CHECK(rows == expected);
    CHECK(results["host"]["devices"].items().at(0)["name"].text() == "cpu0");
    CHECK(results["versions"].keys() == Words{"yoke", "starpu", "compiler"});
    CHECK_THAT(results["options"]["command"].text(), Mentions("YOKE_SCHED=auto "));
    CHECK_THAT(results["options"]["command"].text(), Mentions("compare gemm,kmeans --size 40,50 "));
}

TEST_CASE("rows take turns, back and forth, and a warm-up does not count", "[driver]")
{
    const Scripted run("gemm --sched lp,ws,auto --repeat 3 --json", "lp=0.1,3,1,2 ws=99,4,4,4");
    CHECK(run.schedulers_in_turn() == "auto ws lp lp ws auto auto ws lp lp ws auto");
    CHECK(column(run, "samples") == Words{"[3,1,2]", "[4,4,4]", "[1,1,1]"});
    CHECK(column(run, "seconds") == Words{"2", "4", "1"});
    CHECK(column(run, "spread") == Words{"1.0", "0.0", "0.0"});
    CHECK(column(run, "result").at(0) == R"({"turn":3})");
    CHECK(column(run, "speed_up") == Words{"1.0", "0.5", "2.0"});
    CHECK(column(run, "fastest") == Words{"false", "false", "true"});
    CHECK(column(run, "ties_fastest") == Words{"true", "false", "true"});
    CHECK(column(run, "ties_baseline") == Words{"true", "false", "true"});
}

TEST_CASE("one run each claims neither a tie nor a difference", "[driver]")
{
    const Scripted run("gemm --sched lp,ws --repeat 1 --warm-up 0 --json", "lp=1 ws=2");
    CHECK(column(run, "ties_fastest") == Words{"null", "null"});
    CHECK(column(run, "spread") == Words{"null", "null"});
}

TEST_CASE("the baseline may be a scheduler, a set of devices, or both", "[driver]")
{
    const auto [baseline, speed_ups] = GENERATE(table<Text, Words>({
        {"ws", {"0.5", "1.0", "0.5", "1.0"}},
        {"@cpu:1", {"1.0", "1.0", "4.0", "4.0"}},
        {"ws@cpu:2", {"0.125", "0.25", "0.5", "1.0"}},
    }));
    const Scripted run("gemm --sched lp,ws --devices cpu:1 --devices cpu:2 --repeat 1 --warm-up 0 "
                       "--json --baseline " +
                           baseline,
                       "lp=8,2 ws=4,1");
    CHECK(column(run, "speed_up") == speed_ups);
}

TEST_CASE("one bad run fails its row, which then has no time", "[driver]")
{
    const Scripted run("gemm --sched lp,ws,auto,static --json",
                       "lp=1,1,wrong ws=unchecked auto=mute static=5");
    CHECK(run.exit_code == 1);
    CHECK(column(run, "error") == Words{R"("c(3) is 7, but should be 8")",
                                        R"("it was not verified")",
                                        R"("exited without printing a result")", "null"});
    CHECK(column(run, "seconds") == Words{"null", "null", "null", "5"});
    CHECK(column(run, "verified") == Words{"false", "false", "false", "true"});
    CHECK(column(run, "speed_up") == Words(4, "null"));
    CHECK(run.schedulers_in_turn() == "static auto ws lp lp static static lp static");
    CHECK_THAT(run.err, Mentions("3 of 4 rows failed; the first is gemm under lp: c(3) is 7"));
}

TEST_CASE("a run gets its own app's options, and no history", "[driver]")
{
    const Scripted run("gemm,kmeans --clusters 2 --div 4 --sched starpu:dmda,box --thickness 3 "
                       "--repeat 2 --warm-up 0",
                       "");
    CHECK(run.exit_code == 0);
    REQUIRE(run.calls.size() == 8);
    CHECK_THAT(run.calls[0], Mentions(" run gemm --sched=starpu:dmda --div=4 --no-history --json"));
    CHECK_THAT(run.calls[5],
               Mentions(" run kmeans --sched=box --clusters=2 --div=4 --thickness=3 "));
}

TEST_CASE("a comparison leaves nothing learned in the cache", "[driver]")
{
    const test::ScratchFile name;
    const Text cache = name.path() + "-cache";
    const Outcome outcome =
        test::yoke("compare cholesky --size 64 --tile 16 --devices cpu:1 --sched auto,starpu:dmda "
                   "--repeat 1 --warm-up 0 --no-bound",
                   "YOKE_HISTORY=1 XDG_CACHE_HOME=" + shell_word(cache));
    CHECK(outcome.exit_code == 0);
    for (const auto &entry : std::filesystem::recursive_directory_iterator(cache + "/yoke")) {
        CAPTURE(entry.path());
        CHECK_FALSE(std::regex_search(entry.path().filename().string(),
                                      std::regex("^(rates|compare-|yoke_)")));
    }
    std::filesystem::remove_all(cache);
}

TEST_CASE("a crash or a hang is one failed row", "[driver]")
{
    const test::ScratchFile log;
    const Outcome crash = test::yoke(with_faulty_schedulers("--sched crashes,chatters --json"));
    CHECK(crash.exit_code == 1);
    CHECK(column(crash, "verified") == Words{"false", "true"});
    CHECK_THAT(column(crash, "error").at(0),
               Mentions("crashed with signal 6 (Aborted): the <queue>"));
    CHECK(lines_of(crash.err).size() == 2);
    CHECK(lines_of(crash.err).at(0) == "a task is ready");

    const Outcome hang = test::yoke(with_faulty_schedulers("--sched hangs --timeout 4"),
                                    "TEST_LOG=" + shell_word(log.path()));
    CHECK(hang.exit_code == 1);
    CHECK_THAT(hang.out, Mentions("hangs      FAILED: timed out after 4 s\n"));
    check_both_are_gone(log);
}

TEST_CASE("a signal ends the run that is under way", "[driver]")
{
    const test::ScratchFile log;
    const Text file = shell_word(log.path());
    const Outcome outcome = test::yoke(with_faulty_schedulers("--sched hangs --timeout 60") +
                                           " & for _ in $(seq 600); do [ -s " + file +
                                           " ] || sleep 0.1; done; kill $!; wait $! 2>/dev/null",
                                       "TEST_LOG=" + file);
    CHECK(outcome.exit_code == 128 + SIGTERM);
    CHECK(outcome.out.empty());
    check_both_are_gone(log);
}

TEST_CASE("the table marks ties, and says how it was made", "[driver]")
{
    const Scripted run("gemm --size 64 --sched lp,ws,auto,static --warm-up 0",
                       "lp=2,2.5,3 ws=2.4,2.4,2.7 auto=10 static=wrong");
    const Words lines = lines_of(run.out);
    REQUIRE(lines.size() == 12);
    CHECK(Words(lines.begin(), lines.begin() + 6) ==
          Words{"gemm, size 64",
                "  scheduler  seconds  spread  speed-up    cpu   cuda   moved  verified  standing",
                "  lp           2.500   40.0%      1.00  25.0%  75.0%  2.5 kB  yes       tie",
                "  ws           2.400   12.5%     ~1.04  25.0%  75.0%  2.5 kB  yes       fastest",
                "  auto         10.00    0.0%      0.25  25.0%  75.0%  2.5 kB  yes       slower",
                "  static     FAILED: c(3) is 7, but should be 8"});
    CHECK(lines[7] == "Medians of 3 runs. Speed-ups are over lp.");
    CHECK_THAT(lines[10], Mentions("versions  yoke "));
}

TEST_CASE("CSV quotes its texts, and leaves unknown values empty", "[driver]")
{
    const Scripted run("gemm --devices cpu:2,cuda:1 --sched lp,ws --warm-up 0 --csv",
                       "lp=2,2.5,3 ws=wrong");
    const Words lines = lines_of(run.out);
    REQUIRE(lines.size() == 3);
    CHECK(lines[0] ==
          "app,scheduler,size,device_set,ranks,machine_given,simulated,verified,seconds,"
          "seconds_low,seconds_high,spread,speed_up,ties_baseline,fastest,ties_fastest,"
          "lower_bound,over_bound,bytes_moved,transfers,hidden_transfer_share,error,"
          "share_cpu,share_opencl,share_cuda,host,versions,command");
    CHECK_THAT(lines[1], Mentions("gemm,lp,,\"cpu:2,cuda:1\",1,,false,true,2.5,2,3,0.4,1,true,true,"
                                  "true,,,2500,,,,0.2500,0.0000,0.7500,\""));
    CHECK_THAT(lines[2], Mentions("gemm,ws,,\"cpu:2,cuda:1\",1,,false,false,,,,,,,,,,,,,,"
                                  "\"c(3) is 7, but should be 8\",,,,\""));
}

TEST_CASE("no text in the CSV is a formula", "[driver]")
{
    const auto [name, cell] = GENERATE(table<Text, Text>({
        {"=1+1", "'=1+1"},
        {"+a", "'+a"},
        {"-a", "'-a"},
        {"@SUM(A1)", "'@SUM(A1)"},
        {"  =1", "'  =1"},
        {"\t=1", "\"'\t=1\""},
        {"\ra", "\"'\ra\""},
        {"=a(\"b\",2)", R"~("'=a(""b"",2)")~"},
        {"a;=1", "\"a;=1\""},
        {"a-b", "a-b"},
    }));
    const Scripted run("gemm --sched lp --repeat 1 --warm-up 0 --csv --devices " + shell_word(name),
                       "");
    CHECK_THAT(run.out, Mentions("\ngemm,lp,," + cell + ",1,"));
}

TEST_CASE("a scheduler's name may hold any bytes", "[driver]")
{
    const test::ScratchFile page("", ".html");
    const Text name = "=<b>\"\xc3\xa9\xff\n\x1b", variable = "TEST_NAME=" + shell_word(name);
    const Text arguments =
        with_faulty_schedulers("--repeat 1 --warm-up 0 --sched " + shell_word(name) + " --report " +
                               shell_word(page.path()));
    const Outcome json = test::yoke(arguments + " --json", variable);
    REQUIRE(json.exit_code == 0);
    CHECK(Json(json.out)["runs"].items().at(0)["scheduler"].text() == "=<b>\"\xc3\xa9?\n\x1b");
    CHECK_THAT(page.content(), Mentions(">=&#60;b&#62;&#34;\xc3\xa9?  </text>"));
    CHECK(page.content().find_first_of("\xff\x1b") == Text::npos);
    CHECK_THAT(test::yoke(arguments + " --csv", variable).out,
               Mentions("\ndag,\"'=<b>\"\"\xc3\xa9?\n\x1b\","));
}

TEST_CASE("the page has a chart for each group, and escapes what it shows", "[driver]")
{
    const test::ScratchFile page("", ".html");
    const Text report = " --warm-up 0 --report " + shell_word(page.path());
    const Scripted run("gemm --sched lp,ws --devices cpu --devices '<i>&\"'" + report, "lp=2 ws=4");
    CHECK(run.exit_code == 0);
    CHECK_THAT(run.out, Mentions("speed-up"));
    Text html = page.content();
    const auto count = [&](const char *pattern) {
        const std::regex wanted(pattern);
        return std::distance(std::sregex_iterator(html.begin(), html.end(), wanted), {});
    };
    CHECK(count("<svg ") == 2);
    CHECK(count(R"(width="300.0" height="16" rx="2" fill="var\(--good)") == 2);
    CHECK(count(R"(width="600.0" height="16" rx="2" fill="var\(--program)") == 2);
    CHECK(count("<title>cuda0: 75.0%") == 4);
    CHECK(count("<h2>gemm, &#60;i&#62;&#38;&#34;</h2>") == 1);
    CHECK(count("<i>|<script|src=|https?:") == 0);

    CHECK(test::yoke(with_faulty_schedulers("--sched crashes" + report)).exit_code == 1);
    html = page.content();
    CHECK(count("Failed: crashed with .* the &#60;queue&#62; is") == 1);
}

// The times are real, so a row may beat the estimate on a busy machine.
TEST_CASE("a real comparison has a bound, or says why not", "[driver]")
{
    const Json run =
        test::yoke_json("compare dag --size 8 --width 1 --duration 0.01 --devices cpu:2 "
                        "--sched ws --ratio 0.5 --repeat 1 --warm-up 0")["runs"]
            .items()
            .at(0);
    if (run["lower_bound"].dump() == "null") {
        CHECK_THAT(run["why_no_bound"].text(), Mentions("a run under ws took"));
        return;
    }
    CHECK(run["bound_kind"].text() == "critical path");
    CHECK(run["over_bound"].number() ==
          Approx(run["seconds"].number() / run["lower_bound"].number()));
}

TEST_CASE("a bound that cannot be had fails no row", "[driver]")
{
    const test::ScratchFile log;
    const Outcome outcome =
        test::yoke("compare gemm --sched lp --repeat 1 --ranks 1 --launcher scripted_launcher.sh",
                   scripted_variables(log, "static=mute"));
    CHECK(outcome.exit_code == 0);
    CHECK_THAT(outcome.out, Mentions("  No lower bound: on cpu:1 alone, exited without printing"));
}

TEST_CASE("a device set that is not there fails only its own rows", "[driver]")
{
    const Outcome outcome = test::yoke("compare gemm --size 8 --devices cpu:1 --devices abacus "
                                       "--sched lp --repeat 1 --warm-up 0 --no-bound --json");
    CHECK(outcome.exit_code == 1);
    CHECK(column(outcome, "verified") == Words{"true", "false"});
    CHECK_THAT(column(outcome, "error").at(1), Mentions("unknown device 'abacus'"));
}

TEST_CASE("a launcher that is not there is named", "[driver]")
{
    const Outcome outcome = test::yoke("compare gemm --sched lp --ranks 2 --launcher ./absent");
    CHECK(outcome.exit_code == 1);
    CHECK_THAT(outcome.out, Mentions("FAILED: cannot run ./absent: No such file"));
}

TEST_CASE("compare refuses bad usage with exit code 2", "[driver]")
{
    const auto [arguments, message] = GENERATE(table<Text, Text>({
        {"--size 8,x", "gemm: --size is 'x'"},
        {"--size 8,", "--size has an empty item"},
        {"--ranks 2,0", "--ranks is '0'"},
        {"--launcher srun", "--launcher needs --ranks"},
        {"--timeout 0", "--timeout is '0'"},
        {"--warm-up -1", "--warm-up is '-1'"},
        {"--ratio 2", "--ratio is '2'"},
        {"--sched lp --baseline ws", "'ws' is not among the schedulers"},
        {"--devices cpu:1 --baseline @cpu:2", "no --devices is 'cpu:2'"},
        {"--partition box", "put box among the schedulers"},
        {"--report absent/page.html", "cannot write absent/page.html: No such file"},
        {"--machine escaflowne,atlantis", "atlantis"},
        {"--thickness 2", "--thickness needs box"},
        {"--size 8 --sched lp --devices abacus", "unknown device 'abacus'"},
    }));
    CAPTURE(arguments);
    const Outcome outcome = test::yoke("compare gemm " + arguments);
    CHECK(outcome.exit_code == 2);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, Mentions(message));
}

TEST_CASE("compare refuses an input that only one run could read, and being a rank", "[driver]")
{
    CHECK_THAT(test::yoke("compare dag --input /dev/stdin", "echo 1 |").err,
               Mentions("must be a plain file"));
    const Outcome outcome = test::yoke("compare gemm", "OMPI_COMM_WORLD_SIZE=2");
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.err, Mentions("start it without mpirun, and give it --ranks N"));
}

TEST_CASE("compare launches its runs on several ranks", "[ranks]")
{
    const Text launcher = shell_word(test::required_variable("TEST_MPIRUN"));
    const Outcome trial = test::yoke("--version", launcher + " 1");
    if (trial.exit_code == 77) {
        test::skip(trial.err);
        return;
    }
    const Outcome outcome =
        test::yoke("compare dag --size 60 --duration 0.02 --devices cpu:1 --sched starpu:dmda "
                   "--ranks 1,3 --repeat 1 --warm-up 0 --json --launcher mpirun.sh",
                   "PATH=\"$(dirname " + launcher + "):$PATH\"");
    CHECK(column(outcome, "ranks") == Words{"1", "3"});
    CHECK(column(outcome, "verified") == Words{"true", "true"});
    CHECK(column(outcome, "bytes_moved").at(1) != "0");
}
