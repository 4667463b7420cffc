#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "runtime/function_ref.hpp"

namespace isograd::mpi {

// Throws CommunicationError for a code that is not MPI_SUCCESS.
void check(int code);

// Makes check() call `handler` first, while the buffers of pending requests are still allocated.
void set_failure_handler(void (*handler)(const std::string& message));

// A private communicator on which no failure leaves a rank waiting. Every exchange opens with the
// same small roll call, and a rank that has failed answers roll calls until the others have joined
// it. So anything may throw between exchanges, provided that nothing does inside one.
class Group {
 public:
  explicit Group(MPI_Comm communicator);
  ~Group();

  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  std::size_t rank() const { return rank_; }
  std::size_t size() const { return size_; }
  MPI_Comm communicator() const { return communicator_; }

  // See Ranks::together. All that follows must be called inside it.
  void together(runtime::FunctionRef<void()> work);

  // Opens an exchange. Throws if a rank has failed, or has come with another purpose.
  void meet(std::uint64_t purpose) { any(false, purpose); }

  // A meeting that also tells whether any rank says yes.
  bool any(bool vote, std::uint64_t purpose = 0);

  // A meeting that gives every rank's value.
  template <class T>
  std::vector<T> gather(const T& own) {
    std::vector<T> all(size_);
    meet(sizeof(T));
    check(MPI_Allgather(&own, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, communicator_));
    return all;
  }

  // A meeting that gives rank 0's value.
  template <class T>
  T from_first(T value) {
    meet(sizeof(T));
    broadcast(std::as_writable_bytes(std::span(&value, 1)), 0);
    return value;
  }

  // A meeting, at which `exchange` gets a communicator of the ranks that share this one's memory.
  void on_node(runtime::FunctionRef<void(MPI_Comm)> exchange);

  // Before a meeting: makes room for this many sends of this size.
  void prepare_sends(std::size_t count, std::size_t bytes);

  // After a meeting. Any size goes as messages of at most a mebibyte, which arrive in order. What
  // is sent must stay as it is until finish_sends.
  void start_send(std::span<const std::byte> bytes, std::size_t to);
  void receive(std::span<std::byte> bytes, std::size_t from) const;
  void finish_sends();
  void broadcast(std::span<std::byte> bytes, std::size_t from) const;

 private:
  struct Answer {
    // The failure that all ranks now share, if there is one.
    std::exception_ptr failure;
    bool someone_is_deeper;
    bool vote;
  };

  Answer roll_call(std::int64_t depth, std::uint64_t purpose, bool vote,
                   const std::exception_ptr& failure) const;
  std::exception_ptr share(const std::exception_ptr& own, std::size_t from) const;

  MPI_Comm communicator_ = MPI_COMM_NULL;
  std::size_t rank_ = 0;
  std::size_t size_ = 0;
  // The calls of `together` that are open.
  std::int64_t depth_ = 0;
  std::vector<MPI_Request> sends_;
};

}  // namespace isograd::mpi
