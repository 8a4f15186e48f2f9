#include "command.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <string_view>

namespace bench
{

bool Command::has(const std::string &app) const
{
    return std::count(apps.begin(), apps.end(), app) > 0;
}

static bool parse_count(std::string_view text, int &count)
{
    const char *end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, count);
    return parsed.ec == std::errc() && parsed.ptr == end && count > 0;
}

static int *count_named(const std::string &option, Command &command)
{
    // All take it, so that it can be given to several at once.
    if (option == "--pairs")
        return &command.pairs;
    return option == "--tasks" && command.tasks > 0 ? &command.tasks : nullptr;
}

static std::optional<Command> parse(int argc, char **argv, const Command &defaults)
{
    Command command = {defaults.pairs, {}, defaults.tasks};
    for (int index = 1; index < argc; index++) {
        const std::string word = argv[index];
        int *count = count_named(word, command);
        if (defaults.has(word))
            command.apps.push_back(word);
        else if (count == nullptr || ++index == argc || !parse_count(argv[index], *count))
            return std::nullopt;
    }
    if (command.apps.empty())
        command.apps = defaults.apps;
    return command;
}

int run_command(int argc, char **argv, const Command &defaults, void (*benchmark)(const Command &))
{
    if (argc == 2 && std::string_view(argv[1]) == "--list") {
        for (const std::string &app : defaults.apps)
            std::puts(app.c_str());
        return EXIT_SUCCESS;
    }
    const std::optional<Command> command = parse(argc, argv, defaults);
    if (!command) {
        std::fprintf(stderr, "usage: %s%s%s", argv[0], defaults.pairs > 0 ? " [--pairs N]" : "",
                     defaults.tasks > 0 ? " [--tasks N]" : "");
        for (const std::string &app : defaults.apps)
            std::fprintf(stderr, " [%s]", app.c_str());
        std::fputc('\n', stderr);
        return 2;
    }

    // These would override the configurations under test.
    unsetenv("YOKE_DEVICES");
    unsetenv("YOKE_SCHED");
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        benchmark(*command);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

} // namespace bench
