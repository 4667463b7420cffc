// Compressed files and archives.

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <random>

#include "io/file/unpack.hpp"
#include "io/support.hpp"

namespace isograd::io::test {
namespace {

struct Member {
  std::string path;
  std::string contents = {};
  unsigned file_type = AE_IFREG;
};

std::string write_container(int format, int filter, const std::vector<Member>& members,
                            const char* options = "") {
  std::size_t capacity = 1 << 16;
  for (const Member& member : members) {
    capacity += 2 * member.contents.size();
  }
  std::string bytes(capacity, '\0');
  std::size_t byte_count = 0;
  archive* writer = archive_write_new();
  EXPECT_EQ(archive_write_set_format(writer, format), ARCHIVE_OK);
  EXPECT_EQ(archive_write_add_filter(writer, filter), ARCHIVE_OK);
  EXPECT_EQ(archive_write_set_options(writer, options), ARCHIVE_OK);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &byte_count);
  for (const Member& member : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, member.path.c_str());
    archive_entry_set_filetype(entry, member.file_type);
    archive_entry_set_size(entry, static_cast<la_int64_t>(member.contents.size()));
    EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
    archive_write_data(writer, member.contents.data(), member.contents.size());
    archive_entry_free(entry);
  }
  EXPECT_EQ(archive_write_free(writer), ARCHIVE_OK);
  bytes.resize(byte_count);
  return bytes;
}

std::string compress(int filter, const std::string& contents) {
  return write_container(ARCHIVE_FORMAT_RAW, filter, {{"data", contents}});
}

std::string make_zip(const std::vector<Member>& members, const char* options = "") {
  return write_container(ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, members, options);
}

std::string make_tar(const std::vector<Member>& members) {
  return write_container(ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE, members);
}

std::string make_random_rows(std::size_t row_count) {
  std::mt19937_64 random(row_count);
  std::string text;
  for (std::size_t row = 0; row < row_count; ++row) {
    text += std::to_string(random() % 1000000) + ",";
    text += std::to_string(random() % 1000) + "\n";
  }
  return text;
}

constexpr std::array stream_filters{ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ,
                                    ARCHIVE_FILTER_ZSTD};

class Archives : public Files {
 protected:
  // The file's name says nothing of its format. `selector` is "" or ":MEMBER".
  std::string unpack(const std::string& bytes, const std::string& selector = "",
                     const ExpansionLimit& limit = {}) const {
    const auto file = open_unpacked(put("input", bytes).string() + selector, limit);
    return file->slice(0, file->size());
  }

  testing::AssertionResult refuses_to_unpack(const std::string& bytes, const std::string& message,
                                             const std::string& selector = "") const {
    return refuses([&] { unpack(bytes, selector); }, message);
  }

  const std::string table = "x,y\n1,3\n2,5\n";
};

TEST_F(Archives, EveryContainerRoundTrips) {
  // The longer text spans several input blocks in every format.
  for (const std::string& text : {table, make_random_rows(40000)}) {
    const std::string tar = make_tar({{"t.csv", text}});
    for (const int filter : stream_filters) {
      EXPECT_TRUE(unpack(compress(filter, text)) == text) << filter;
    }
    EXPECT_TRUE(unpack(tar) == text);
    EXPECT_TRUE(unpack(compress(ARCHIVE_FILTER_GZIP, tar)) == text);
    EXPECT_TRUE(unpack(make_zip({{"t.csv", text}})) == text);
    EXPECT_TRUE(unpack(make_zip({{"t.csv.gz", compress(ARCHIVE_FILTER_GZIP, text)}})) == text);
  }
}

TEST_F(Archives, ConcatenatedStreamsAreJoined) {
  for (const int filter : stream_filters) {
    const std::string first = compress(filter, table);
    const std::string second = compress(filter, "3,7\n");
    EXPECT_EQ(unpack(first + second), table + "3,7\n") << filter;
    EXPECT_TRUE(refuses_to_unpack(first + "3,7\n", "truncated or corrupt")) << filter;
    for (std::size_t length = 1; length < second.size(); ++length) {
      EXPECT_TRUE(refuses_to_unpack(first + second.substr(0, length), "truncated or corrupt"))
          << filter << " " << length;
    }
  }
  for (const int filter : {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ}) {
    EXPECT_EQ(unpack(compress(filter, table) + std::string(512, '\0')), table) << filter;
  }
  EXPECT_TRUE(refuses_to_unpack(make_tar({{"a", table}}) + make_tar({{"b", table}}), "2 members"));
}

TEST_F(Archives, TruncationIsAnError) {
  const std::string text = make_random_rows(100);
  std::vector<std::string> containers{make_zip({{"t.csv", text}})};
  for (const int filter : stream_filters) {
    containers.push_back(compress(filter, text));
  }
  for (const std::string& bytes : containers) {
    for (std::size_t removed = 1; removed + 12 < bytes.size(); removed += 1 + removed / 12) {
      EXPECT_TRUE(refuses_to_unpack(bytes.substr(0, bytes.size() - removed), "truncated"))
          << bytes.substr(0, 2) << " " << removed;
    }
  }
  // libarchive reads past a small tar member, and seeks past a large one.
  for (const std::size_t row_count : {100, 40000}) {
    const std::string tar = make_tar({{"t.csv", make_random_rows(row_count)}});
    EXPECT_TRUE(refuses_to_unpack(tar.substr(0, tar.size() / 1024 * 512), "truncated"));
  }
}

TEST_F(Archives, AFlippedBitNeverChangesTheContents) {
  const std::string text = make_random_rows(100);
  std::mt19937_64 random(1);
  for (const std::string& intact :
       {compress(ARCHIVE_FILTER_GZIP, text), compress(ARCHIVE_FILTER_BZIP2, text),
        compress(ARCHIVE_FILTER_XZ, text), make_zip({{"t.csv", text}}),
        make_zip({{"t.csv", text}}, "zip:compression=store")}) {
    std::size_t error_count = 0;
    for (int trial = 0; trial < 200; ++trial) {
      std::string bytes = intact;
      // The magic number stays.
      char& byte = bytes[6 + random() % (bytes.size() - 6)];
      byte = static_cast<char>(byte ^ (1 << random() % 8));
      try {
        ASSERT_EQ(unpack(bytes), text) << intact.substr(0, 2) << " " << trial;
      } catch (const DataError&) {
        ++error_count;
      }
    }
    EXPECT_GT(error_count, 100U);
  }
}

TEST_F(Archives, DirectoriesAndMacosMetadataAreNotMembers) {
  const std::vector<Member> members{
      {"data/", "", AE_IFDIR},        {"data/.DS_Store", "Bud1"},
      {"data/._t.csv", "attributes"}, {"data/t.csv", table},
      {"__MACOSX/", "", AE_IFDIR},    {"__MACOSX/data/._t.csv", "attributes"}};
  EXPECT_EQ(unpack(make_zip(members)), table);
  EXPECT_EQ(unpack(make_tar(members)), table);
  EXPECT_TRUE(refuses_to_unpack(make_zip({members[0]}), "an archive with no files"));
}

TEST_F(Archives, OneOfSeveralMembersMustBeSelected) {
  const std::vector<Member> members{{"X.npy", "1"}, {"y.npy", "2"}, {"./a:b/c.csv", "3"}};
  for (const std::string& bytes :
       {make_zip(members), compress(ARCHIVE_FILTER_XZ, make_tar(members)),
        make_zip({{"inner.npz", make_zip(members)}})}) {
    EXPECT_TRUE(refuses_to_unpack(bytes, "3 members: 'X.npy', 'y.npy', 'a:b/c.csv'; select one"));
    EXPECT_EQ(unpack(bytes, ":X"), "1");
    EXPECT_EQ(unpack(bytes, ":y.npy"), "2");
    EXPECT_EQ(unpack(bytes, ":a:b/c.csv"), "3");
    EXPECT_TRUE(refuses_to_unpack(bytes, "no member 'z'; its members are 'X.npy'", ":z"));
  }
  EXPECT_TRUE(refuses_to_unpack(table, "no member 'X'", ":X"));
  EXPECT_TRUE(refuses_to_unpack(make_zip({members[0]}), "no member 'y'", ":y"));
  EXPECT_TRUE(refuses_to_unpack(make_tar({members[0], members[0]}), "2 members named", ":X"));
  put("input:X", "a file");
  EXPECT_EQ(unpack(make_zip(members), ":X"), "a file");
}

TEST_F(Archives, ConversionDoesNotOverwriteTheArchive) {
  const std::string zip = make_zip({{"x", "1\n2\n"}, {"y", "3\n5\n"}});
  const std::string path = put("data.npy", zip);
  const std::string other = put("other.csv", "1\n2\n");
  EXPECT_TRUE(refuses([&] { Reader(engine, path + ":x").convert(path); }, "would overwrite"));
  EXPECT_TRUE(refuses([&] { Reader(engine, other, {.targets_file = path + ":y"}).convert(path); },
                      "would overwrite"));
  EXPECT_EQ(get("data.npy"), zip);
}

TEST_F(Archives, ExpansionAndNestingAreLimited) {
  const ExpansionLimit limit{.min_bytes = 1000, .max_ratio = 20};
  const auto is_refused = [&](const std::string& bytes) {
    return refuses([&] { unpack(bytes, "", limit); }, "limit of 1000 bytes and 20 times");
  };
  const std::string repetitive = repeat("1,2\n", 20000);
  const std::string varied = make_random_rows(2000);
  for (const int filter : stream_filters) {
    EXPECT_TRUE(is_refused(compress(filter, repetitive))) << filter;
    EXPECT_EQ(unpack(compress(filter, repetitive.substr(0, 1000)), "", limit).size(), 1000U);
    EXPECT_TRUE(unpack(compress(filter, varied), "", limit) == varied) << filter;
  }
  EXPECT_TRUE(is_refused(make_zip({{"t.csv", repetitive}})));
  // Each layer expands less than 20 times, but both together expand more.
  const std::string inner = repeat(compress(ARCHIVE_FILTER_GZIP, repeat("1,2\n", 100)), 20);
  EXPECT_EQ(unpack(inner, "", limit).size(), 8000U);
  EXPECT_TRUE(is_refused(compress(ARCHIVE_FILTER_GZIP, inner)));

  std::string nested = table;
  for (int depth = 0; depth < 4; ++depth) {
    nested = compress(ARCHIVE_FILTER_GZIP, nested);
  }
  EXPECT_EQ(unpack(nested), table);
  EXPECT_TRUE(refuses_to_unpack(compress(ARCHIVE_FILTER_GZIP, nested), "more than 4 layers"));
}

TEST_F(Archives, UnsupportedFormatsAreRefusedByName) {
  const std::string padding(16, '\0');
  for (const auto& [bytes, name] : std::vector<std::pair<std::string, std::string>>{
           {"PAR1\x15\x04" + padding + "PAR1", "Parquet"},
           {"ARROW1" + padding + "ARROW1", "Feather"},
           {"FEA1" + padding + "FEA1", "Feather"},
           {"\xff\xff\xff\xff" + padding, "Arrow"},
           {"\x89HDF\r\n\x1a\n" + padding, "HDF5"},
           {"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + padding, ".xls"},
           {"7z\xbc\xaf\x27\x1c" + padding, "7-Zip"},
           {make_zip({{"[Content_Types].xml", "<a/>"}, {"xl/workbook.xml", "<a/>"}}), ".xlsx"},
           {make_zip({{"mimetype", "application/"}, {"content.xml", "<a/>"}}), ".ods"}}) {
    EXPECT_TRUE(refuses_to_unpack(bytes, name));
    EXPECT_TRUE(refuses_to_unpack(compress(ARCHIVE_FILTER_GZIP, bytes), name));
  }
}

TEST_F(Archives, TextThatResemblesAMagicNumberIsUnchanged) {
  for (const std::string& name :
       Names{"PAR1", "FEA1", "ARROW1", "BZh9", "PK", "Rar!", std::string(256, 'a') + "mustard"}) {
    const std::string text = name + ",y\r\n1,\t2\n";
    EXPECT_EQ(unpack(text), text);
  }
}

}  // namespace
}  // namespace isograd::io::test
