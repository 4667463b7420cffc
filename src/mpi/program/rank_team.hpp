#pragma once

#include <optional>
#include <utility>

#include <isograd/mpi.hpp>

#include "cli/signals.hpp"
#include "cli/team.hpp"
#include "mpi/program/spread_rows.hpp"
#include "mpi/shared_options.hpp"

namespace isograd::mpi {

// Its calls are collective, inside Ranks::together.
class RankTeam final : public cli::Team {
 public:
  explicit RankTeam(Ranks ranks) : ranks_(std::move(ranks)) {}

  std::size_t size() const override { return ranks_.size(); }
  bool leads() const override { return ranks_.rank() == 0; }
  bool takes_single_rows() const override { return false; }

  Engine make_engine(cli::EngineChoice& choice) override { return choice.make(ranks_.threads()); }

  cli::LoadedData load(const cli::DataChoice& choice, const Engine& engine,
                       const Read& read) override {
    return rows_.emplace(spread_rows(choice, engine, ranks_, read)).whole;
  }

  void fit(const cli::LoadedData& /*data*/, const FitOptions& options, const Work& work) override {
    const DistributedData& data = rows_.value().data;
    data.together([&](const Data& all) {
      FitOptions shared = shared_options(data, options);
      // A signal may reach only another rank. Rank 0 must still write the checkpoint at once.
      shared.callback = [callback = std::move(shared.callback)](const Progress& progress) {
        const bool continues = callback(progress);
        if (!continues) {
          cli::request_stop();
        }
        return continues;
      };
      work(all, shared);
    });
  }

 private:
  Ranks ranks_;
  std::optional<SpreadRows> rows_;
};

}  // namespace isograd::mpi
