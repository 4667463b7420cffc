#include "io/file/unpack.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <isograd/error.hpp>

#include "io/cell.hpp"
#include "io/file/archive_reader.hpp"
#include "io/file/gzip_reader.hpp"
#include "io/file/signature.hpp"
#include "io/request.hpp"
#include "io/system.hpp"

namespace isograd::io {
namespace {

constexpr std::size_t max_container_depth = 4;

std::vector<std::string> list_members(const InputFile& file, Container container) {
  std::vector<std::string> members;
  ArchiveReader reader(file, container);
  while (std::optional<std::string> member = reader.read_next_member()) {
    members.push_back(std::move(*member));
  }
  return members;
}

// Spreadsheets are zip archives.
void reject_spreadsheet(const InputFile& file, const std::vector<std::string>& members) {
  const auto has_member = [&](std::string_view name) {
    return std::ranges::contains(members, name);
  };
  if (has_member("xl/workbook.xml") || has_member("xl/workbook.bin")) {
    throw_unsupported_table(file, "an Excel workbook (.xlsx)");
  }
  if (has_member("mimetype") && has_member("content.xml")) {
    throw_unsupported_table(file, "an OpenDocument file (.ods)");
  }
}

// Replaces a file by its contents, one container at a time.
class Unpacker {
 public:
  Unpacker(MemberPath path, const ExpansionLimit& limit)
      : file_(InputFile::open(path.file)),
        output_name_(file_->name()),
        packed_bytes_(file_->size()),
        limit_(limit),
        requested_member_(std::move(path.member)),
        accepts_member_(path.file != "-") {}

  std::shared_ptr<const InputFile> unpack() {
    for (std::size_t depth = 0; const auto container = detect_container(*file_); ++depth) {
      if (depth == max_container_depth) {
        throw DataError(fmt::format("{} has more than {} layers of compression and archiving",
                                    file_->name(), max_container_depth));
      }
      file_ = decode_to_file(*open_decoder(*container));
    }
    reject_unsupported_format(*file_);
    if (requested_member_) {
      throw DataError(fmt::format("{0} has no member {1}; it holds one table, so give just {0}",
                                  file_->name(), show(*requested_member_)));
    }
    return file_;
  }

 private:
  std::unique_ptr<Decoder> open_decoder(Container container) {
    if (container == Container::gzip) {
      return std::make_unique<GzipReader>(*file_);
    }
    const bool is_archive = container == Container::zip || container == Container::tar;
    const std::size_t member_index =
        is_archive ? select_member(list_members(*file_, container)) : 0;
    auto reader = std::make_unique<ArchiveReader>(*file_, container);
    for (std::size_t index = 0; index <= member_index; ++index) {
      reader->read_next_member();
    }
    return reader;
  }

  std::size_t select_member(const std::vector<std::string>& members) {
    reject_spreadsheet(*file_, members);
    if (const std::optional<std::size_t> index = find_requested_member(members)) {
      output_name_ += ":" + *std::exchange(requested_member_, std::nullopt);
      accepts_member_ = false;
      return *index;
    }
    // A requested member may be in an archive inside this one.
    if (members.size() == 1) {
      return 0;
    }
    const std::string& name = file_->name();
    if (members.empty()) {
      throw DataError(name + " is an archive with no files");
    }
    if (requested_member_) {
      throw DataError(fmt::format("{} has no member {}; its members are {}", name,
                                  show(*requested_member_), list_names(members)));
    }
    throw DataError(fmt::format(
        "{0} has {1} members: {2}; {3}select one as {4}:MEMBER, and separate targets with "
        "--targets {4}:MEMBER",
        name, members.size(), list_names(members), accepts_member_ ? "" : "save it as a FILE, ",
        accepts_member_ ? name : "FILE"));
  }

  std::optional<std::size_t> find_requested_member(const std::vector<std::string>& members) const {
    if (!requested_member_) {
      return std::nullopt;
    }
    // numpy.savez stores the array X as X.npy.
    for (const std::string& name : {*requested_member_, *requested_member_ + ".npy"}) {
      const auto match_count = std::ranges::count(members, name);
      if (match_count > 1) {
        throw DataError(fmt::format("{} has {} members named {}; unpack the one to read",
                                    file_->name(), match_count, show(name)));
      }
      if (match_count == 1) {
        return std::ranges::find(members, name) - members.begin();
      }
    }
    return std::nullopt;
  }

  std::shared_ptr<const InputFile> decode_to_file(Decoder& decoder) const {
    // The ratio refers to the outermost file, so that nested containers do not multiply it.
    const double max_layer_ratio =
        limit_.max_ratio * static_cast<double>(packed_bytes_) / static_cast<double>(file_->size());
    std::uint64_t output_bytes = 0;
    return InputFile::from_stream(output_name_, [&](std::span<char> output) {
      const std::size_t byte_count = decoder.read(output);
      output_bytes += byte_count;
      if (output_bytes > limit_.min_bytes &&
          static_cast<double>(output_bytes) >
              max_layer_ratio * static_cast<double>(decoder.get_input_byte_count())) {
        throw DataError(fmt::format(
            "{} expands past the limit of {} and {} times its compressed size; unpack it first",
            output_name_, describe_bytes(static_cast<double>(limit_.min_bytes)), limit_.max_ratio));
      }
      return byte_count;
    });
  }

  std::shared_ptr<const InputFile> file_;
  std::string output_name_;
  std::uint64_t packed_bytes_;
  ExpansionLimit limit_;
  // Reset once it is found.
  std::optional<std::string> requested_member_;
  // Whether ":MEMBER" can be appended to the name of `file_`.
  bool accepts_member_;
};

}  // namespace

MemberPath split_member_path(const std::filesystem::path& path) {
  const std::string& text = path.native();
  std::error_code ignored;
  if (!text.contains(':') || std::filesystem::exists(path, ignored)) {
    return {path};
  }
  for (std::size_t colon = text.rfind(':'); colon != 0 && colon != text.npos;
       colon = text.rfind(':', colon - 1)) {
    const auto status = std::filesystem::status(text.substr(0, colon), ignored);
    if (std::filesystem::exists(status) && !std::filesystem::is_directory(status)) {
      return {text.substr(0, colon), text.substr(colon + 1)};
    }
  }
  return {path};
}

std::shared_ptr<const InputFile> open_unpacked(const std::filesystem::path& path,
                                               const ExpansionLimit& limit) {
  return Unpacker(split_member_path(path), limit).unpack();
}

}  // namespace isograd::io
