// The samples hold the rows (1, 3), (2, 5) and (3, 7). They were written by gzip, bzip2, xz, zstd,
// Info-ZIP, GNU tar, Python's zipfile and NumPy.

#include "cli/scratch.hpp"

namespace isograd::test {
namespace {

using CompressedInput = Scratch;

std::string get_archive_path(const std::string& name) {
  return get_sample_path("archives/" + name);
}

TEST_F(CompressedInput, IsReadFromAFileOrStandardInputWithoutExternalPrograms) {
  for (const char* name : {"line.csv.gz", "line.csv.bz2", "line.csv.xz", "line.csv.zst", "line.zip",
                           "line.tar.gz", "line.npz"}) {
    SCOPED_TRACE(name);
    const std::string bytes = read_file(get_archive_path(name));
    for (const std::string& argument : {get_archive_path(name), std::string("-")}) {
      const Outcome outcome =
          run({"fit", argument, "--json"}, {.input = bytes, .environment = {"PATH=/nonexistent"}});
      ASSERT_EQ(outcome.exit_code, 0) << outcome.errors;
      expect_near(parameters(outcome.json()), {2, 1}, 1e-14);
    }
    EXPECT_TRUE(refuses({"fit", put("truncated", bytes.substr(0, bytes.size() - 3))}, "truncated"));
  }
}

TEST_F(CompressedInput, MembersServeAsDataTargetsAndPoints) {
  const std::string npz = get_archive_path("arrays.npz");
  EXPECT_TRUE(refuses({"fit", npz}, "'X.npy', 'y.npy', 'points.npy'"));
  EXPECT_TRUE(refuses({"fit", npz}, "--targets " + npz + ":MEMBER"));
  const Arguments data{npz + ":X", "--targets", npz + ":y"};
  expect_near(parameters(run_json(Arguments{"fit"} + data)), {2, 1}, 1e-14);
  expect_near(run_json(Arguments{"gradient", "--at", npz + ":points"} + data)["losses"].numbers(),
              {0, 1}, 0);
}

TEST_F(CompressedInput, MemberNamesDoNotDependOnTheLocale) {
  const std::string zip = get_archive_path("unicode_names.zip");
  const Outcome outcome = run({"fit", zip}, {.environment = {"LC_ALL=C"}});
  EXPECT_TRUE(contains(outcome.errors, "'donn\u00e9es.csv', '\u8aac\u660e.txt'"));
  expect_near(parameters(run_json({"fit", zip + ":donn\u00e9es.csv"})), {2, 1}, 1e-14);
}

TEST_F(CompressedInput, AnEncryptedArchiveIsRefused) {
  EXPECT_TRUE(refuses({"fit", get_archive_path("encrypted.zip")}, "is encrypted"));
}

TEST_F(CompressedInput, AnOutputCannotOverwriteTheArchiveOfAMember) {
  const std::string bytes = read_file(get_archive_path("arrays.npz"));
  const std::string npz = put("arrays.npz", bytes);
  const std::string column = put("column.csv", "1\n2\n3\n");
  for (const Arguments& arguments : {Arguments{"gradient", line30, "--at", npz + ":points"},
                                     Arguments{"fit", npz + ":X", "--targets", column},
                                     Arguments{"fit", column, "--targets", npz + ":y"}}) {
    EXPECT_TRUE(refuses(arguments + Arguments{"-o", npz}, "would overwrite"));
  }
  EXPECT_EQ(read_file(npz), bytes);
}

TEST(EncodedInput, KeepsItsLastCharacter) {
  const JsonValue fit = run_json({"fit", get_sample_path("inputs/last_character.csv"), "--target",
                                  "y", "--encoding", "windows-1258"});
  EXPECT_EQ(fit["features"].strings(), (Arguments{"x", "g=yes"}));
}

}  // namespace
}  // namespace isograd::test
