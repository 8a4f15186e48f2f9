// A workload in other processes: Yoke with other settings or on several ranks, or a Python peer.
//
// Each process gets a socket's path as its last argument, and connects once its data are in place.
// It then answers requests until the socket closes. All are 8-byte integers, but for the values of
// a result.
#pragma once

#include "workload.hpp"

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace bench
{

// A positive request asks for that many passes, and is answered with 0 when they are complete.
enum Request : int64_t {
    // The number of outputs, and for each its length and its doubles.
    request_result = 0,
    // The bytes of peak resident memory beyond the arrays' own. Only Yoke's side is asked.
    request_memory = -1
};

class RemoteWorkload : public Workload
{
  public:
    // Returns when so many processes of the command have connected. What they print is shown only
    // if they fail.
    explicit RemoteWorkload(std::vector<std::string> command, int processes = 1);
    // Waits for them to exit.
    ~RemoteWorkload() override;

    void run(int passes) override;
    Result result() override;
    double own_megabytes();

  private:
    void start(const std::vector<std::string> &command);
    void accept_from(int listener, int processes);
    void stop();
    void ask_all(int64_t request) const;
    void receive(int socket, void *data, size_t bytes) const;
    int64_t receive_integer(int socket) const;
    [[noreturn]] void fail() const;

    std::string log_;
    pid_t child_ = 0;
    std::vector<int> sockets_;
};

// The other end.
void serve(Workload &workload, size_t array_bytes, const std::string &socket_path);

} // namespace bench
