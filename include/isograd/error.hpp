#pragma once

#include <stdexcept>

namespace isograd {

/// The base of everything that isograd throws, apart from std::bad_alloc and what a caller's own
/// callback throws. Numerical outcomes are statuses, not exceptions.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An option or a shape that makes no sense.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// Values or a file's contents that cannot be used. The message names the place.
class DataError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be opened, read or written.
class IoError : public Error {
 public:
  using Error::Error;
};

}  // namespace isograd
