#include "mpi/group.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <string_view>

#include <isograd/error.hpp>
#include <isograd/mpi.hpp>

#include "data/row_order.hpp"

namespace isograd::mpi {
namespace {

constexpr std::size_t message_bytes = std::size_t{1} << 20;

void (*failure_handler)(const std::string& message) = nullptr;

template <class Byte, class Transfer>
void in_messages(std::span<Byte> bytes, const Transfer& transfer) {
  for (std::size_t at = 0; at < bytes.size(); at += message_bytes) {
    check(transfer(&bytes[at], static_cast<int>(std::min(message_bytes, bytes.size() - at))));
  }
}

// An exception in a form that can be sent. It needs no allocation, which may be what failed.
struct Report {
  enum class Kind { none, memory, argument, data, io, other };

  Kind kind = Kind::none;
  std::array<char, 8192> text{};

  bool operator==(const Report&) const = default;
};

Report report_of(const std::exception_ptr& failure) {
  const auto report = [](Report::Kind kind, std::string_view text) {
    Report result{kind};
    text.copy(result.text.data(), result.text.size() - 1);
    return result;
  };
  if (!failure) {
    return {};
  }
  try {
    std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    return {Report::Kind::memory};
  } catch (const ArgumentError& error) {
    return report(Report::Kind::argument, error.what());
  } catch (const DataError& error) {
    return report(Report::Kind::data, error.what());
  } catch (const IoError& error) {
    return report(Report::Kind::io, error.what());
  } catch (const std::exception& error) {
    return report(Report::Kind::other, error.what());
  } catch (...) {
    return report(Report::Kind::other, "a rank threw something that is not a std::exception");
  }
}

std::exception_ptr exception_of(Report::Kind kind, const char* text) {
  try {
    switch (kind) {
      case Report::Kind::memory:
        throw std::bad_alloc();
      case Report::Kind::argument:
        throw ArgumentError(text);
      case Report::Kind::data:
        throw DataError(text);
      case Report::Kind::io:
        throw IoError(text);
      default:
        throw Error(text);
    }
  } catch (...) {
    return std::current_exception();
  }
}

bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

}  // namespace

void check(int code) {
  if (code != MPI_SUCCESS) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    const std::string message = "MPI failed: " + std::string(text.data());
    if (failure_handler != nullptr) {
      failure_handler(message);
    }
    throw CommunicationError(message);
  }
}

void set_failure_handler(void (*handler)(const std::string& message)) {
  failure_handler = handler;
}

Group::Group(MPI_Comm communicator) {
  if (!mpi_is_running() || communicator == MPI_COMM_NULL) {
    throw ArgumentError("ranks need a communicator, between MPI_Init and MPI_Finalize");
  }
  int rank = 0;
  int size = 0;
  check(MPI_Comm_rank(communicator, &rank));
  check(MPI_Comm_size(communicator, &size));
  check(MPI_Comm_dup(communicator, &communicator_));
  rank_ = static_cast<std::size_t>(rank);
  size_ = static_cast<std::size_t>(size);
}

Group::~Group() {
  if (mpi_is_running()) {
    MPI_Comm_free(&communicator_);
  }
}

std::exception_ptr Group::share(const std::exception_ptr& own, std::size_t from) const {
  const Report mine = report_of(own);
  Report first = mine;
  broadcast(std::as_writable_bytes(std::span(&first, 1)), from);
  return first == mine ? own : exception_of(first.kind, first.text.data());
}

Group::Answer Group::roll_call(std::int64_t depth, std::uint64_t purpose, bool vote,
                               const std::exception_ptr& failure) const {
  const auto mark = static_cast<std::int64_t>(data::hash(purpose, depth) >> 1);
  std::array<std::int64_t, 5> largest{failure ? static_cast<std::int64_t>(size_ - rank_) : 0, depth,
                                      mark, -mark, vote ? 1 : 0};
  check(MPI_Allreduce(MPI_IN_PLACE, largest.data(), static_cast<int>(largest.size()), MPI_INT64_T,
                      MPI_MAX, communicator_));
  const auto [failed_from_end, deepest, highest_mark, negated_lowest_mark, any_vote] = largest;
  Answer answer{nullptr, deepest > depth, any_vote != 0};
  if (failed_from_end != 0) {
    answer.failure = share(failure, size_ - static_cast<std::size_t>(failed_from_end));
  } else if (highest_mark != -negated_lowest_mark) {
    answer.failure = exception_of(
        Report::Kind::argument,
        "the ranks are out of step; each must make the same calls with the same options");
  }
  return answer;
}

// A meeting counts as deeper than the end of the work that it is part of.
bool Group::any(bool vote, std::uint64_t purpose) {
  const Answer answer = roll_call(2 * depth_ + 1, purpose, vote, nullptr);
  if (answer.failure) {
    std::rethrow_exception(answer.failure);
  }
  return answer.vote;
}

void Group::together(runtime::FunctionRef<void()> work) {
  const std::int64_t depth = ++depth_;
  Answer answer{nullptr, true, false};
  try {
    work();
  } catch (const CommunicationError&) {
    // The other ranks may be inside the failed call, where a roll call cannot reach them.
    --depth_;
    throw;
  } catch (...) {
    answer.failure = std::current_exception();
  }
  --depth_;
  while (answer.someone_is_deeper) {
    answer = roll_call(2 * depth, 0, false, answer.failure);
  }
  if (answer.failure) {
    std::rethrow_exception(answer.failure);
  }
}

void Group::on_node(runtime::FunctionRef<void(MPI_Comm)> exchange) {
  meet(size_);
  MPI_Comm node = MPI_COMM_NULL;
  check(MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  exchange(node);
  check(MPI_Comm_free(&node));
}

void Group::prepare_sends(std::size_t count, std::size_t bytes) {
  sends_.reserve(count * (bytes / message_bytes + 1));
}

void Group::start_send(std::span<const std::byte> bytes, std::size_t to) {
  in_messages(bytes, [&](const std::byte* part, int count) {
    return MPI_Isend(part, count, MPI_BYTE, static_cast<int>(to), 0, communicator_,
                     &sends_.emplace_back());
  });
}

void Group::receive(std::span<std::byte> bytes, std::size_t from) const {
  in_messages(bytes, [&](std::byte* part, int count) {
    return MPI_Recv(part, count, MPI_BYTE, static_cast<int>(from), 0, communicator_,
                    MPI_STATUS_IGNORE);
  });
}

void Group::finish_sends() {
  const int code = MPI_Waitall(static_cast<int>(sends_.size()), sends_.data(), MPI_STATUSES_IGNORE);
  sends_.clear();
  check(code);
}

void Group::broadcast(std::span<std::byte> bytes, std::size_t from) const {
  in_messages(bytes, [&](std::byte* part, int count) {
    return MPI_Bcast(part, count, MPI_BYTE, static_cast<int>(from), communicator_);
  });
}

}  // namespace isograd::mpi
