#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace isograd::cli {

struct ProcessResult {
  // 128 plus the signal's number if one killed it.
  int exit_code = 0;
  std::string output;
  std::string errors;
};

struct ProcessOptions {
  std::string_view input = {};
  // NAME=VALUE entries that override this process's own.
  std::vector<std::string> environment = {};
  // If given, the descriptor that takes standard output, or standard error, uncaptured.
  int output = -1;
  int errors = -1;
};

// Another program, found on the PATH and run without a shell. Its three streams are unnamed
// temporary files, so no amount of input or output can block it.
class Process {
 public:
  // Throws std::system_error if it cannot be started.
  explicit Process(std::vector<std::string> arguments, const ProcessOptions& options = {});
  // Kills it unless it was waited for.
  ~Process();

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }
  ProcessResult wait();

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using File = std::unique_ptr<std::FILE, Close>;

  static File temporary(std::string_view contents = {});

  File output_ = temporary();
  File errors_ = temporary();
  pid_t id_ = 0;
};

}  // namespace isograd::cli
