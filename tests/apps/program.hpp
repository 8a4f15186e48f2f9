// Runs the real `yoke` program, and reads what it prints.
#pragma once

#include "support/catch.hpp"

#include <jansson.h>

#include <memory>
#include <string>
#include <vector>

namespace test
{

// Each accessor fails the test unless the value has that type.
class Json
{
  public:
    explicit Json(const std::string &text);

    Json operator[](const char *key) const;
    std::vector<Json> items() const;
    std::vector<std::string> keys() const;
    double number() const;
    std::string text() const;
    // Compact JSON, such as "true" or "[1,2]".
    std::string dump() const;

  private:
    explicit Json(json_t *owned);
    std::shared_ptr<json_t> value_;
};

struct Outcome {
    int exit_code;
    std::string out, err;
};

// `arguments` and `variables` (NAME=value) are words for the shell.
Outcome yoke(const std::string &arguments, const std::string &variables = "");
// Adds --json and requires success.
Json yoke_json(const std::string &arguments, const std::string &variables = "");

std::string shell_word(const std::string &path);
// A variable that Meson sets for the tests.
std::string required_variable(const char *name);

} // namespace test
