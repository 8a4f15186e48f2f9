// What the reader of traces accepts, and what it says of the rest.
#include "made_up.hpp"

#include <jansson.h>

using test::Analysed;
using test::MadeUp;
using test::refusal;
using test::replaced;

namespace
{

std::string sample()
{
    MadeUp made({"0:cpu0", "1:cpu0"});
    const int first = made.task(0, R"(a \"}]\\)", {0, 10});
    made.task(0, "second", {11, 20, {first}});
    made.message({20, 22}, {20, 25});
    return made.text();
}

std::string dumped(const std::string &text, size_t flags)
{
    json_t *tree = json_loads(text.c_str(), 0, nullptr);
    std::string result(json_dumpb(tree, nullptr, 0, flags), ' ');
    json_dumpb(tree, result.data(), result.size(), flags);
    json_decref(tree);
    return result;
}

} // namespace

TEST_CASE("A trace's layout and later additions make no difference", "[made-up]")
{
    const std::string text = sample(), expected = Analysed(text).printed();
    CHECK_THAT(expected, Mentions(R"(a "}]\ )"));
    for (const std::string &variant : {
             dumped(text, JSON_COMPACT),
             dumped(text, JSON_INDENT(4) | JSON_SORT_KEYS),
             "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"),
             replaced(text, "{", R"({"unit":"ns","more":{"traceEvents":[1]},"n":5,)"),
             replaced(text, "\n]", R"(,{"ph":"i","name":"new"},{"ph":"C"}])"),
             replaced(text, R"("after":[1])", R"("after":[77,1],"new":null)"),
         })
        CHECK(Analysed(variant).printed() == expected);
    CHECK_THAT(Analysed(replaced(text, "\n]", R"(,{"ph":"X","cat":"new","tid":99}])")).printed(),
               Mentions("Some slices are left out"));
}

TEST_CASE("A trace may say what was done for each loop", "[made-up]")
{
    const std::string text = replaced(sample(), R"("ranks":2)", R"("ranks":2,"loops":[{
        "kernel":"second","tiled":{"ranks":2,"detail":"in 8 tiles"},
        "fused":{"ranks":0,"detail":"a wait\u001b follows"},"specialised":{"ranks":1,"detail":""}}])");
    CHECK_THAT(Analysed(sample()).printed(), !Mentions("on cores"));
    CHECK_THAT(Analysed(text).printed(), Mentions("second  tiled: in 8 tiles\n"
                                                  "        not fused: a wait  follows\n"
                                                  "        specialised on 1 of 2 ranks\n"));
    CHECK_THAT(refusal(replaced(text, R"({"ranks":1)", R"({"ranks":3)")),
               Mentions("outside 0 to 2"));
    CHECK_THAT(refusal(replaced(text, R"("fused")", R"("other")")), Mentions("is missing"));
}

TEST_CASE("A trace that is cut anywhere is refused", "[made-up]")
{
    const std::string text = sample();
    for (size_t length = 1; length < text.size() - 1; length++)
        REQUIRE_THAT(refusal(text.substr(0, length)), Mentions("the file is cut short"));
}

TEST_CASE("A foreign file is refused", "[made-up]")
{
    for (const char *text : {"", "#Paraver (01/01/2026 at 12:00)", "digraph {}", "[{}]", "{}",
                             "\x1F\x8B", R"({"app":"gemm"})", R"({"traceEvents":[]})",
                             R"({"traceEvents":[{"ph":"X","name":"paint"}]})"})
        CHECK_THAT(refusal(text), Mentions("made-up.json: ") && Mentions("not a Yoke trace"));
}

TEST_CASE("A trace that contradicts itself or the format is refused", "[made-up]")
{
    const struct {
        const char *from, *to, *message;
    } faults[] = {
        {R"("format":1)", R"("format":2)", "a later Yoke wrote it in format 2"},
        {R"("after":[])", R"("after":[2])", "cycle through command"},
        {R"("depends":[])", R"("depends":[1])", "cycle through command 1"},
        {R"("depends":[1])", R"("depends":[9])", R"(command 2 has 9 in "depends")"},
        {R"("depends":[1])", R"("depends":[3])", "no kernel of this trace"},
        {R"("depends":[1])", R"("depends":["1"])", "whole numbers"},
        {R"("match":4)", R"("match":1)", "not the other end"},
        {R"("match":4)", R"("match":9)", "not the other end"},
        {R"("id":2)", R"("id":1)", "two commands have the id 1"},
        {R"("id":2,)", "", R"(line 8: "id" is missing)"},
        {R"("id":2)", R"("id":2,"id":2)", "duplicate"},
        {R"("ts":11)", R"("ts":9)", "overlap on the lane '0:cpu0'"},
        {R"("ts":11.000000)", R"("ts":11,5)", "line 8: bad JSON"},
        {R"("ts":11.000000)", R"("ts":1e300)", R"("ts" must be)"},
        {R"("dur":9)", R"("dur":-9)", "negative"},
        {R"("tid":1,"ts")", R"("tid":8,"ts")", "which no lane has"},
        {R"("tid":1,"ts")", R"("tid":3,"ts")", "no worker's"},
        {R"("ranks":2)", R"("ranks":1)", R"("pid" is 2, outside 1 to 1)"},
        {"second", "\xFF", "bad JSON"},
        {"\n]}", "\n]}{}", "expected the end of the file"},
    };
    for (const auto &fault : faults)
        CHECK_THAT(refusal(replaced(sample(), fault.from, fault.to)), Mentions(fault.message));
}

TEST_CASE("An incomplete trace may have lost the steps that it names", "[made-up]")
{
    const std::string text = replaced(sample(), R"("complete":true)", R"("complete":false)");
    const Analysed run(replaced(text, R"("depends":[1])", R"("depends":[9])"));
    CHECK(run.graph.longest_chain == 10000);
    CHECK_THAT(run.printed(), Mentions("The trace is incomplete"));
}

TEST_CASE("Names lose their control characters, and are cut between characters", "[made-up]")
{
    std::string long_name = "x";
    for (int letter = 0; letter < 300; letter++)
        long_name += "é";
    MadeUp made({"cpu0"});
    made.task(0, R"(a\nb\u001b[0m\u009b計)", {0, 1});
    made.task(0, long_name, {1, 2});
    const Analysed run(made.text());
    CHECK(run.name_of(0) == "a b [0m 計");
    CHECK(run.name_of(1) == long_name.substr(0, 249));
}
