#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

namespace isograd::cli {

// A .npy file is read in place for as long as the work lasts. If it is cut short meanwhile, reading
// a lost page raises SIGBUS, and the rest of the last page reads as zeros.
class MappedFileWatch {
 public:
  MappedFileWatch() = default;

  // Watches those that are .npy files. From now on, SIGBUS ends the program with a message that
  // names them, and exit_error.
  explicit MappedFileWatch(const std::vector<std::string>& paths);

  // Throws IoError if one has become shorter.
  void require_whole() const;

 private:
  struct File {
    std::string path;
    struct stat status;
  };
  std::vector<File> files_;
};

}  // namespace isograd::cli
