#pragma once

#include <cstddef>
#include <functional>

#include <isograd/fit.hpp>

#include "cli/data_options.hpp"
#include "cli/engine_options.hpp"

namespace isograd::cli {

// The processes that run a command together, each making the same calls. As it stands this is one
// process alone; isograd-mpi puts its ranks in its place.
class Team {
 public:
  using Read = std::function<io::Table(const io::Reader&)>;
  using Work = std::function<void(const Data&, const FitOptions&)>;

  virtual ~Team() = default;

  virtual std::size_t size() const { return 1; }

  // Whether this is the one process that prints and writes.
  virtual bool leads() const { return true; }

  // Whether batches may be shuffled row by row.
  virtual bool takes_single_rows() const { return true; }

  virtual Engine make_engine(EngineChoice& choice) { return choice.make(); }

  // All get the shape and the schema; only the leader may read rows from the result.
  virtual LoadedData load(const DataChoice& choice, const Engine& engine, const Read& read) {
    return choice.load(engine, read);
  }

  // Calls `work` with the rows that load() gave, and the options to fit them with.
  virtual void fit(const LoadedData& data, const FitOptions& options, const Work& work) {
    work(data.data(), options);
  }
};

}  // namespace isograd::cli
