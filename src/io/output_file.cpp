#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>

#include <isograd/error.hpp>
#include <isograd/io/output_file.hpp>

#include "io/output_path.hpp"
#include "io/system.hpp"

namespace isograd::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_bytes = std::size_t{64} << 10;

fs::path temporary_beside(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / fmt::format(".isograd-{:08x}{:08x}.tmp", random(), random());
}

std::string link_to(int descriptor) {
  return fmt::format("/proc/self/fd/{}", descriptor);
}

// A file with no name leaves nothing behind when the process is killed. Not every file system has
// them, and naming one later takes /proc.
int open_unnamed([[maybe_unused]] const fs::path& folder, [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) {
    return open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  }
#endif
  return -1;
}

// Returns -1, with errno set, if the stream cannot be written.
int open_stream(const fs::path& path) {
  const std::optional<int> descriptor = find_output_descriptor(path);
  if (!descriptor) {
    // A regular file gets here only as another process's descriptor.
    std::error_code error;
    return open(path.c_str(),
                O_WRONLY | O_CLOEXEC | (fs::is_regular_file(path, error) ? O_APPEND : 0));
  }
  if ((fcntl(*descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) {
    errno = EBADF;
    return -1;
  }
  // A duplicate shares the file offset and O_APPEND; opening the path again would not.
  return fcntl(*descriptor, F_DUPFD_CLOEXEC, 0);
}

// Throws if rename() could not replace the existing file `path`.
void require_replaceable(const fs::path& path, const std::string& name) {
  // rmdir() applies the same permission checks as rename(), then rejects a file with ENOTDIR.
  if (rmdir(path.c_str()) != 0 && errno == EPERM) {
    throw IoError(fmt::format(
        "cannot replace {}: it is another user's file in a sticky directory, or append-only",
        name));
  }
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), 0, 0, &status) == 0 &&
      (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) {
    throw IoError(
        fmt::format("cannot replace {}: it is a mount point; mount its directory instead", name));
  }
}

}  // namespace

OutputFile::OutputFile(const fs::path& path)
    : name_(path == "-" ? "standard output" : path.string()) {
  if (is_stream_path(path)) {
    descriptor_ = open_stream(path);
    check(descriptor_ >= 0);
    return;
  }
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  check(exists || (errno == ENOENT && path.has_filename()));
  destination_ = resolve_symlinks(path);
  if (exists) {
    if (S_ISDIR(status.st_mode)) {
      errno = EISDIR;
      check(false);
    }
    // A rename would replace even a file that its owner has made read-only.
    check(access(path.c_str(), W_OK) == 0);
    require_replaceable(destination_, name_);
  }
  const mode_t mode = exists ? 0600 : 0666;
  descriptor_ = open_unnamed(destination_.parent_path(), mode);
  if (descriptor_ < 0) {
    temporary_ = temporary_beside(destination_);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  }
  if (descriptor_ >= 0 && exists) {
    // Only root may give a file away, but a member may keep its group.
    [[maybe_unused]] const bool kept = fchown(descriptor_, status.st_uid, status.st_gid) == 0 ||
                                       fchown(descriptor_, getuid(), status.st_gid) == 0;
    fchmod(descriptor_, status.st_mode & 0777);
  }
  check(descriptor_ >= 0);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
  }
}

void OutputFile::write(std::string_view bytes) {
  if (pending_.size() + bytes.size() > buffer_bytes) {
    flush();
  }
  if (bytes.size() > buffer_bytes) {
    put(bytes);
  } else {
    pending_ += bytes;
  }
}

void OutputFile::require_space(std::uint64_t bytes) const {
  if (is_stream()) {
    return;
  }
  if (bytes > get_file_size_limit()) {
    errno = EFBIG;
    check(false);
  }
  struct statvfs disk{};
  if (fstatvfs(descriptor_, &disk) != 0 || disk.f_blocks == 0) {
    return;
  }
  const double room = static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize);
  if (static_cast<double>(bytes) > room) {
    throw IoError(fmt::format("cannot write {}: it needs {}, and the disk has {} free", name_,
                              describe_bytes(static_cast<double>(bytes)), describe_bytes(room)));
  }
}

void OutputFile::rewrite_start(std::string_view bytes) {
  flush();
  check(lseek(descriptor_, 0, SEEK_SET) == 0);
  put(bytes);
  check(lseek(descriptor_, 0, SEEK_END) >= 0);
}

void OutputFile::clear() {
  pending_.clear();
  check(ftruncate(descriptor_, 0) == 0 && lseek(descriptor_, 0, SEEK_SET) == 0);
}

void OutputFile::commit() {
  flush();
  if (is_stream()) {
    check(close(std::exchange(descriptor_, -1)) == 0);
    return;
  }
  check(fsync(descriptor_) == 0);
  if (temporary_.empty()) {
    temporary_ = temporary_beside(destination_);
    check(linkat(AT_FDCWD, link_to(descriptor_).c_str(), AT_FDCWD, temporary_.c_str(),
                 AT_SYMLINK_FOLLOW) == 0);
  }
  check(close(std::exchange(descriptor_, -1)) == 0);
  check(rename(temporary_.c_str(), destination_.c_str()) == 0);
  temporary_.clear();
  // The new name lasts through a power cut only once its folder is on the disk too.
  if (const int folder = open(destination_.parent_path().c_str(), O_RDONLY); folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

void OutputFile::put(std::string_view bytes) {
  if (!write_all(descriptor_, bytes)) {
    // Closed, so that a caller who carries on cannot commit a file with a hole in it.
    const int reason = errno;
    close(std::exchange(descriptor_, -1));
    errno = reason;
    check(false);
  }
}

void OutputFile::flush() {
  put(pending_);
  pending_.clear();
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) {
    throw_system_error("write", name_);
  }
}

void write_file(const fs::path& path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.commit();
}

void require_distinct(const fs::path& output, const fs::path& input) {
  if (would_overwrite(output, input)) {
    throw ArgumentError(fmt::format("writing {} would overwrite {}; choose another name",
                                    output.string(),
                                    input == "-" ? "standard input" : input.string()));
  }
}

}  // namespace isograd::io
