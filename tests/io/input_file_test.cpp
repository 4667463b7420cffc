#include "io/input_file.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <array>
#include <atomic>
#include <thread>

#include "io/support.hpp"

namespace isograd::io::test {
namespace {

TEST(InputFile, TranscodingKeepsTheLastCharacter) {
  // These decoders hold a letter back until they know that no combining mark follows.
  for (const auto& [encoding, bytes, expected] :
       std::vector<std::array<std::string, 3>>{{"windows-1258", "yes", "yes"},
                                               {"windows-1258", "ca\xec", "c\u00e1"},
                                               {"windows-1255", "a\xe9", "a\u05d9"},
                                               {"TCVN", "no", "no"},
                                               {"windows-1252", "caf\xe9", "caf\u00e9"}}) {
    EXPECT_EQ(InputFile::of_bytes("in", bytes)->to_utf8(encoding)->slice(0, 16), expected);
  }
}

TEST(InputFile, ReadsNonBlockingStandardInput) {
  std::array<int, 2> pipe_ends{};
  ASSERT_EQ(pipe2(pipe_ends.data(), O_NONBLOCK), 0);
  const int saved_input = dup(STDIN_FILENO);
  dup2(pipe_ends[0], STDIN_FILENO);
  const std::string expected = repeat("1,2\n", 20);
  std::atomic<bool> reader_returned = false;
  std::thread writer([&] {
    for (const char byte : expected) {
      EXPECT_EQ(write(pipe_ends[1], &byte, 1), 1);
      // The reader finds the pipe empty after each byte.
      for (int unread_count = 1; unread_count > 0 && !reader_returned;) {
        usleep(500);
        ioctl(pipe_ends[0], FIONREAD, &unread_count);
      }
    }
    close(pipe_ends[1]);
  });
  std::string actual;
  EXPECT_NO_THROW(actual = InputFile::open("-")->slice(0, 1000));
  reader_returned = true;
  writer.join();
  dup2(saved_input, STDIN_FILENO);
  close(saved_input);
  close(pipe_ends[0]);
  EXPECT_EQ(actual, expected);
}

TEST(InputFile, AnEmptyTmpdirSelectsTheDefaultDirectory) {
  const char* const variable = std::getenv("TMPDIR");
  const auto saved_value =
      variable != nullptr ? std::optional<std::string>(variable) : std::nullopt;
  const std::string bytes(std::size_t{5} << 20, '\n');
  setenv("TMPDIR", "/nonexistent", 1);
  EXPECT_TRUE(refuses([&] { InputFile::of_bytes("in", bytes); }, "in /nonexistent (see TMPDIR)"));
  setenv("TMPDIR", "", 1);
  const auto file = InputFile::of_bytes("in", bytes);
  if (saved_value) {
    setenv("TMPDIR", saved_value->c_str(), 1);
  } else {
    unsetenv("TMPDIR");
  }

  std::string open_paths;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    open_paths += std::filesystem::read_symlink(entry).string() + "\n";
  }
  EXPECT_TRUE(open_paths.contains("/var/tmp/isograd-")) << open_paths;
}

}  // namespace
}  // namespace isograd::io::test
