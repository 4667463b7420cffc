#include "io/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include <isograd/error.hpp>
#include <isograd/io/reader.hpp>

#include "io/file/signature.hpp"
#include "io/npy_header.hpp"
#include "io/system.hpp"

namespace isograd::io {
namespace {

constexpr std::size_t block_bytes = std::size_t{256} << 10;
constexpr std::size_t most_in_memory = std::size_t{4} << 20;

class Transcoder {
 public:
  Transcoder(const std::string& from, const char* to) : handle_(iconv_open(to, from.c_str())) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
      throw ArgumentError(fmt::format("--encoding: '{}' is not known; see iconv --list", from));
    }
  }
  ~Transcoder() { iconv_close(handle_); }

  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;

  // Leaves a character that is cut short in `input`. False at a byte that is no character.
  bool convert(std::string& input, std::string& output) {
    output.resize(4 * input.size() + 16);
    char* in = input.data();
    char* out = output.data();
    std::size_t in_left = input.size();
    std::size_t out_left = output.size();
    const bool valid =
        iconv(handle_, &in, &in_left, &out, &out_left) != ~std::size_t{0} || errno != EILSEQ;
    input.erase(0, input.size() - in_left);
    output.resize(output.size() - out_left);
    return valid;
  }

  // Returns the characters that the decoder holds back in case a combining mark follows.
  std::string flush() {
    std::string output(64, '\0');
    char* out = output.data();
    std::size_t out_left = output.size();
    iconv(handle_, nullptr, nullptr, &out, &out_left);
    output.resize(output.size() - out_left);
    return output;
  }

 private:
  iconv_t handle_;
};

// As read(2), but waits for data even if `descriptor` is non-blocking. Throws IoError.
std::size_t read_blocking(int descriptor, std::span<char> buffer, std::string_view name) {
  while (true) {
    const ssize_t byte_count = ::read(descriptor, buffer.data(), buffer.size());
    if (byte_count >= 0) {
      return byte_count;
    }
    pollfd request{descriptor, POLLIN, 0};
    const bool is_readable = errno == EAGAIN && poll(&request, 1, -1) > 0;
    if (!is_readable && errno != EINTR) {
      throw_system_error("read", name);
    }
  }
}

std::string get_spool_directory() {
  const char* directory = std::getenv("TMPDIR");
  // Not /tmp, which is often memory.
  return directory != nullptr && *directory != '\0' ? directory : "/var/tmp";
}

}  // namespace

std::shared_ptr<const InputFile> InputFile::open(const std::filesystem::path& path) {
  auto file = std::make_shared<InputFile>(path == "-" ? "standard input" : path.string());
  file->descriptor_ = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status{};
  if (file->descriptor_ < 0 || fstat(file->descriptor_, &status) != 0) {
    throw_system_error("open", file->name_);
  }
  if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(file->descriptor_, 0, SEEK_CUR) == 0) {
    file->size_ = status.st_size;
    return file;
  }
  return from_stream(file->name_, [&](std::span<char> buffer) {
    return read_blocking(file->descriptor_, buffer, file->name_);
  });
}

std::shared_ptr<const InputFile> InputFile::of_bytes(std::string name, std::string_view bytes) {
  auto file = std::make_shared<InputFile>(std::move(name));
  file->append(bytes);
  return file;
}

InputFile::~InputFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

std::shared_ptr<const InputFile> InputFile::from_stream(
    std::string name, runtime::FunctionRef<std::size_t(std::span<char>)> read_block) {
  auto file = std::make_shared<InputFile>(std::move(name));
  std::string block(block_bytes, '\0');
  std::size_t line_bytes = 0;
  while (const std::size_t byte_count = read_block(block)) {
    const std::string_view bytes(block.data(), byte_count);
    file->append(bytes);
    // An endless line must not fill the disk before a parser can refuse it.
    const bool ends_line = bytes.contains('\n') || bytes.contains('\r');
    line_bytes = ends_line ? 0 : line_bytes + bytes.size();
    if (line_bytes > max_line_bytes && !is_npy(*file) && !detect_container(*file)) {
      throw DataError(fmt::format("{} has a line longer than the limit of {}", file->name_,
                                  describe_bytes(max_line_bytes)));
    }
  }
  return file;
}

void InputFile::append(std::string_view bytes) {
  size_ += bytes.size();
  if (size_ <= most_in_memory) {
    memory_ += bytes;
    return;
  }
  if (descriptor_ < 0) {
    std::string path = get_spool_directory() + "/isograd-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ >= 0) {
      unlink(path.c_str());
    }
  }
  if (descriptor_ < 0 || !write_all(descriptor_, std::exchange(memory_, {})) ||
      !write_all(descriptor_, bytes)) {
    throw_system_error(
        fmt::format("keep a temporary copy in {} (see TMPDIR) of", get_spool_directory()), name_);
  }
}

void InputFile::read(std::uint64_t offset, std::size_t bytes, void* out) const {
  auto* next = static_cast<char*>(out);
  if (descriptor_ < 0) {
    memory_.copy(next, bytes, offset);
    return;
  }
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count =
        pread(descriptor_, next + done, bytes - done, static_cast<off_t>(offset + done));
    if (count == 0) {
      throw IoError(fmt::format("{} was cut short while it was being read", name_));
    }
    if (count < 0 && errno != EINTR) {
      throw_system_error("read", name_);
    }
    done += std::max<ssize_t>(count, 0);
  }
}

std::string InputFile::slice(std::uint64_t offset, std::size_t bytes) const {
  offset = std::min(offset, size_);
  std::string text(std::min<std::uint64_t>(bytes, size_ - offset), '\0');
  read(offset, text.size(), text.data());
  return text;
}

void InputFile::read_ahead([[maybe_unused]] std::uint64_t offset,
                           [[maybe_unused]] std::size_t bytes) const {
#ifdef POSIX_FADV_WILLNEED
  posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes),
                POSIX_FADV_WILLNEED);
#endif
}

std::shared_ptr<const void> InputFile::map() const {
  void* start = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (start == MAP_FAILED) {
    return nullptr;
  }
  return {start, [bytes = size_](void* mapped) { munmap(mapped, bytes); }};
}

void InputFile::for_each_block(std::uint64_t end,
                               runtime::FunctionRef<void(std::string_view)> use) const {
  for (std::uint64_t offset = 0; offset < end; offset += block_bytes) {
    use(slice(offset, std::min<std::uint64_t>(block_bytes, end - offset)));
  }
}

std::shared_ptr<const InputFile> InputFile::to_utf8(const std::string& encoding) const {
  Transcoder transcoder(encoding, "UTF-8");
  auto text = std::make_shared<InputFile>(name_);
  std::string input;
  std::string output;
  const auto require = [&](bool valid) {
    if (!valid) {
      throw DataError(fmt::format("{}: the text is not {}; check --encoding",
                                  text->place(text->size()), encoding));
    }
  };
  for_each_block(size_, [&](std::string_view block) {
    const bool valid = transcoder.convert(input += block, output);
    text->append(output);
    require(valid);
  });
  require(input.empty());
  text->append(transcoder.flush());
  return text;
}

std::string InputFile::place(std::uint64_t offset) const {
  std::uint64_t line = 1;
  char previous = 0;
  for_each_block(offset, [&](std::string_view block) {
    for (const char character : block) {
      line += character == '\r' || (character == '\n' && previous != '\r');
      previous = character;
    }
  });
  return fmt::format("{}, line {}", name_, line);
}

void require_utf8(const InputFile& file, std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) == 0; })) {
    return;
  }
  std::string input(text);
  std::string output;
  if (!Transcoder("UTF-8", "UTF-16LE").convert(input, output) || !input.empty()) {
    throw DataError(fmt::format(
        "{} is not UTF-8 text; name its encoding, as in --encoding windows-1252", file.name()));
  }
}

}  // namespace isograd::io
