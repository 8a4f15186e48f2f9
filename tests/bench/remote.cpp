#include "remote.hpp"

#include "race.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace bench
{
namespace
{

// `attach` is bind or connect.
template <class Attach> int open_socket(const std::string &path, Attach attach)
{
    sockaddr_un address = {AF_UNIX, {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    const int opened = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (opened < 0 || attach(opened, reinterpret_cast<sockaddr *>(&address), sizeof address) != 0)
        throw std::runtime_error("cannot open the socket " + path);
    return opened;
}

// `move` is like read or write. Returns false if the other end has gone.
template <class Byte, class Move> bool move_all(Byte *data, size_t bytes, Move move)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t moved = move(data + done, bytes - done);
        if (moved <= 0)
            return false;
        done += moved;
    }
    return true;
}

bool read_all(int socket, void *data, size_t bytes)
{
    return move_all(static_cast<char *>(data), bytes,
                    [=](char *at, size_t left) { return recv(socket, at, left, 0); });
}

bool write_all(int socket, const void *data, size_t bytes)
{
    return move_all(static_cast<const char *>(data), bytes, [=](const char *at, size_t left) {
        return send(socket, at, left, MSG_NOSIGNAL);
    });
}

bool write_integer(int socket, int64_t value)
{
    return write_all(socket, &value, sizeof value);
}

bool write_result(int socket, const Result &result)
{
    bool sent = write_integer(socket, static_cast<int64_t>(result.size()));
    for (const std::vector<double> &output : result)
        sent = sent && write_integer(socket, static_cast<int64_t>(output.size())) &&
               write_all(socket, output.data(), output.size() * sizeof(double));
    return sent;
}

// getrusage would count the peak of the process that started this one.
int64_t peak_resident_bytes()
{
    std::ifstream status("/proc/self/status");
    int64_t kilobytes = 0;
    for (std::string word; status >> word;)
        if (word == "VmHWM:" && status >> kilobytes)
            return 1024 * kilobytes;
    throw std::runtime_error("cannot read the peak resident memory");
}

} // namespace

RemoteWorkload::RemoteWorkload(std::vector<std::string> command, int processes)
{
    static int count = 0;
    const std::string path = scratch_folder() / ("side-" + std::to_string(count++));
    log_ = path + ".log";
    command.push_back(path);
    const int listener = open_socket(path, bind);
    try {
        if (listen(listener, processes) != 0)
            throw std::runtime_error("cannot listen on " + path);
        start(command);
        accept_from(listener, processes);
    } catch (...) {
        close(listener);
        stop();
        throw;
    }
    close(listener);
}

RemoteWorkload::~RemoteWorkload()
{
    stop();
}

void RemoteWorkload::start(const std::vector<std::string> &command)
{
    std::vector<char *> words(command.size() + 1);
    for (size_t index = 0; index < command.size(); index++)
        words[index] = const_cast<char *>(command[index].c_str());
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log_.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    const int error = posix_spawnp(&child_, words[0], &files, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0)
        throw std::runtime_error("cannot start " + command[0]);
}

void RemoteWorkload::accept_from(int listener, int processes)
{
    while (static_cast<int>(sockets_.size()) < processes) {
        pollfd waiting = {listener, POLLIN, 0};
        if (poll(&waiting, 1, 100) > 0) {
            sockets_.push_back(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
        } else if (waitpid(child_, nullptr, WNOHANG) != 0) {
            child_ = 0;
            fail();
        }
    }
}

void RemoteWorkload::stop()
{
    for (const int socket : sockets_)
        close(socket);
    if (child_ > 0)
        waitpid(child_, nullptr, 0);
}

void RemoteWorkload::fail() const
{
    std::ostringstream message;
    message << "another process failed: " << std::ifstream(log_).rdbuf();
    throw std::runtime_error(message.str());
}

void RemoteWorkload::ask_all(int64_t request) const
{
    for (const int socket : sockets_)
        if (!write_integer(socket, request))
            fail();
}

void RemoteWorkload::receive(int socket, void *data, size_t bytes) const
{
    if (!read_all(socket, data, bytes))
        fail();
}

int64_t RemoteWorkload::receive_integer(int socket) const
{
    int64_t value = 0;
    receive(socket, &value, sizeof value);
    return value;
}

void RemoteWorkload::run(int passes)
{
    ask_all(passes);
    for (const int socket : sockets_)
        receive_integer(socket);
}

// Each rank sends the whole of it.
Result RemoteWorkload::result()
{
    ask_all(request_result);
    Result result;
    for (const int socket : sockets_) {
        result.resize(receive_integer(socket));
        for (std::vector<double> &output : result) {
            output.resize(receive_integer(socket));
            receive(socket, output.data(), output.size() * sizeof(double));
        }
    }
    return result;
}

double RemoteWorkload::own_megabytes()
{
    ask_all(request_memory);
    int64_t bytes = 0;
    for (const int socket : sockets_)
        bytes += receive_integer(socket);
    return static_cast<double>(bytes) / 1e6;
}

void serve(Workload &workload, size_t array_bytes, const std::string &socket_path)
{
    const int socket = open_socket(socket_path, connect);
    int64_t request = 0;
    while (read_all(socket, &request, sizeof request)) {
        if (request == request_result) {
            write_result(socket, workload.result());
        } else if (request == request_memory) {
            write_integer(socket, peak_resident_bytes() - static_cast<int64_t>(array_bytes));
        } else {
            workload.run(static_cast<int>(request));
            write_integer(socket, 0);
        }
    }
    close(socket);
}

} // namespace bench
