#include "cli/mapped_file_watch.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include <isograd/error.hpp>

#include "cli/command.hpp"
#include "io/npy_header.hpp"
#include "io/system.hpp"

namespace isograd::cli {
namespace {

constexpr const char* cut_short = " was cut short, or became unreadable, while it was in use";

// Made beforehand, since a signal handler may not allocate.
std::string last_words;
std::atomic<bool> leaving = false;

void leave(int /*signal*/) {
  // Every thread that reads the file comes here, and one speaks.
  while (leaving.exchange(true)) {
    pause();
  }
  io::write_all(STDERR_FILENO, last_words);
  _exit(exit_error);
}

}  // namespace

MappedFileWatch::MappedFileWatch(const std::vector<std::string>& paths) {
  std::string names;
  for (const std::string& path : paths) {
    File file{path == "-" ? "/dev/stdin" : path, {}};
    if (stat(file.path.c_str(), &file.status) == 0 && access(file.path.c_str(), R_OK) == 0 &&
        io::is_npy_file(file.path)) {
      names.append(names.empty() ? "" : " or ").append(file.path);
      files_.push_back(std::move(file));
    }
  }
  if (!files_.empty()) {
    last_words = "isograd: error: " + printable(names) + cut_short + "\n";
    std::signal(SIGBUS, leave);
  }
}

void MappedFileWatch::require_whole() const {
  for (const File& file : files_) {
    // A file that was replaced or removed lives on for those who have it open.
    struct stat now{};
    if (stat(file.path.c_str(), &now) == 0 && now.st_dev == file.status.st_dev &&
        now.st_ino == file.status.st_ino && now.st_size < file.status.st_size) {
      throw IoError(file.path + cut_short);
    }
  }
}

}  // namespace isograd::cli
