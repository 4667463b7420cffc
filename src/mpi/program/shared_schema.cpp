#include "mpi/program/shared_schema.hpp"

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace isograd::mpi {
namespace {

// A schema as two arrays: the length of each list and name in turn, and the letters of the names.
struct Flat {
  std::vector<std::size_t> lengths;
  std::string letters;
};

// Calls list(items) before the items of each list, and name(text) for each name.
template <class Schema, class List, class Name>
void walk(Schema& schema, const List& list, const Name& name) {
  const auto names = [&](auto& items) {
    list(items);
    for (auto& item : items) {
      name(item);
    }
  };
  names(schema.columns);
  names(schema.targets);
  list(schema.features);
  for (auto& feature : schema.features) {
    name(feature.name);
    names(feature.levels);
  }
}

template <class Array>
void take_from_first(Group& group, Array& array) {
  array.resize(group.from_first(array.size()));
  group.meet(array.size());
  group.broadcast(std::as_writable_bytes(std::span(array)), 0);
}

}  // namespace

io::Schema shared_schema(Group& group, const io::Schema& own) {
  Flat flat;
  walk(
      own, [&](const auto& items) { flat.lengths.push_back(items.size()); },
      [&](const std::string& name) {
        flat.lengths.push_back(name.size());
        flat.letters += name;
      });
  take_from_first(group, flat.lengths);
  take_from_first(group, flat.letters);

  io::Schema schema{.named = group.from_first(own.named)};
  const std::size_t* length = flat.lengths.data();
  const char* letter = flat.letters.data();
  walk(
      schema, [&](auto& items) { items.resize(*length++); },
      [&](std::string& name) {
        name.assign(letter, *length);
        letter += *length++;
      });
  return schema;
}

}  // namespace isograd::mpi
