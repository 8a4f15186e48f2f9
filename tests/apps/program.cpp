#include "program.hpp"

#include "scratch_file.hpp"

#include <sys/wait.h>

#include <cstdlib>

namespace test
{

Json::Json(json_t *owned) : value_(owned, json_decref)
{
    REQUIRE(owned != nullptr);
}

Json::Json(const std::string &text) : Json(json_loads(text.c_str(), 0, nullptr))
{
}

Json Json::operator[](const char *key) const
{
    CAPTURE(key);
    return Json(json_incref(json_object_get(value_.get(), key)));
}

std::vector<Json> Json::items() const
{
    REQUIRE(json_is_array(value_.get()));
    std::vector<Json> items;
    for (size_t index = 0; index < json_array_size(value_.get()); index++)
        items.push_back(Json(json_incref(json_array_get(value_.get(), index))));
    return items;
}

std::vector<std::string> Json::keys() const
{
    json_t *object = value_.get();
    REQUIRE(json_is_object(object));
    std::vector<std::string> keys;
    for (void *at = json_object_iter(object); at != nullptr; at = json_object_iter_next(object, at))
        keys.emplace_back(json_object_iter_key(at));
    return keys;
}

double Json::number() const
{
    REQUIRE(json_is_number(value_.get()));
    return json_number_value(value_.get());
}

std::string Json::text() const
{
    REQUIRE(json_is_string(value_.get()));
    return json_string_value(value_.get());
}

std::string Json::dump() const
{
    constexpr size_t flags = JSON_COMPACT | JSON_ENCODE_ANY;
    std::string text(json_dumpb(value_.get(), nullptr, 0, flags), ' ');
    json_dumpb(value_.get(), text.data(), text.size(), flags);
    return text;
}

std::string shell_word(const std::string &path)
{
    std::string word = "'";
    for (const char character : path)
        word += character == '\'' ? "'\\''" : std::string(1, character);
    return word + "'";
}

std::string required_variable(const char *name)
{
    const char *value = std::getenv(name);
    if (value == nullptr)
        FAIL(name << " is not set; run this through `meson test`");
    return value != nullptr ? value : "";
}

Outcome yoke(const std::string &arguments, const std::string &variables)
{
    const ScratchFile out, err;
    const std::string command = variables + " " + shell_word(required_variable("TEST_PROGRAM")) +
                                " >" + shell_word(out.path()) + " 2>" + shell_word(err.path()) +
                                " " + arguments;
    const int status = std::system(command.c_str());
    REQUIRE(WIFEXITED(status));
    return {WEXITSTATUS(status), out.content(), err.content()};
}

Json yoke_json(const std::string &arguments, const std::string &variables)
{
    const Outcome outcome = yoke(arguments + " --json", variables);
    CAPTURE(arguments, outcome.out, outcome.err);
    REQUIRE(outcome.exit_code == 0);
    return Json(outcome.out);
}

} // namespace test
