// Yoke's side of a loop as a process of its own, for under_conditions.cpp.
#include "on_yoke.hpp"
#include "remote.hpp"

#include <cstdio>
#include <exception>

int main(int argc, char **argv)
{
    if (argc != 4) {
        std::fprintf(stderr, "usage: %s LOOP SCALE SOCKET\n", argv[0]);
        return 2;
    }
    try {
        const auto yoke = bench::on_yoke(argv[1], bench::start_yoke("cpu"), std::stoi(argv[2]));
        bench::serve(*yoke, yoke->array_bytes(), argv[3]);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
    return 0;
}
