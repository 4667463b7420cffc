#pragma once

#include <mpi.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <isograd/curve_fit.hpp>
#include <isograd/dataset.hpp>
#include <isograd/engine.hpp>
#include <isograd/error.hpp>
#include <isograd/fit.hpp>
#include <isograd/gradient.hpp>
#include <isograd/model.hpp>

// Gradients and fits over rows that are spread across MPI ranks; link isograd::mpi. Every rank gets
// the bits that one process gets from all the rows. Every rank makes the same calls, in the same
// order, with the same parameters and options; engines may differ. MPI is called only on the
// caller's thread, so MPI_THREAD_FUNNELED is enough.
namespace isograd::mpi {

/// `count` rows from `first` on.
struct RowRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

/// An MPI call failed, on a communicator whose error handler is MPI_ERRORS_RETURN. It is thrown
/// only on the ranks where the call failed, and the others may be blocked, so call MPI_Abort.
class CommunicationError : public Error {
 public:
  using Error::Error;
};

class Group;

/// The ranks of a communicator, on a duplicate of it that copies of this share. One thread at a
/// time may use them.
class Ranks {
 public:
  /// Collective. MPI must be initialised. The duplicate inherits the error handler.
  Ranks(MPI_Comm communicator);

  std::size_t rank() const;
  std::size_t size() const;

  /// This rank's part of an even split that needs the least traffic. Not collective.
  RowRange share(std::size_t rows) const;

  /// Collective: this rank's part of the cores that it is bound to and of the CPU quota, and at
  /// least 1.
  std::size_t threads() const;

  /// Collective: runs `work`, which may itself make collective calls of this header on these ranks.
  /// If it throws on some ranks, it ends on all, and all throw the first such rank's message: as
  /// the same isograd error or std::bad_alloc, and as Error where another type cannot be rebuilt.
  /// A CommunicationError is not shared.
  void together(const std::function<void()>& work) const;

  /// For isograd's own use.
  Group& group() const { return *group_; }

 private:
  std::shared_ptr<Group> group_;
};

/// One dataset, of which each rank holds some rows. It borrows them, and they must not change.
class DistributedData {
 public:
  /// Collective. The dataset is rank 0's rows, then rank 1's, and so on, split anywhere; a rank may
  /// have none. Each rank sends at most 255 rows, once.
  DistributedData(const Engine& engine, const Ranks& ranks, const Data& local_rows);

  /// Collective, for rows that every rank could read or make, such as Synthetic data or a shared
  /// file. Each rank reads only its Ranks::share of them.
  static DistributedData from_whole(const Engine& engine, const Ranks& ranks, const Data& all_rows);

  const Ranks& ranks() const;
  /// Of the whole dataset.
  Shape shape() const;
  /// Where this rank's rows lie in it.
  RowRange local_range() const;

  /// As Ranks::together, with the whole dataset as Data for any function that sums over rows.
  void together(const std::function<void(const Data&)>& work) const;

 private:
  struct State;
  explicit DistributedData(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace isograd::mpi

// Collective forms of the functions of the same names, each run as by Ranks::together. Chosen rows,
// SGD, row shuffles, batches that are not a multiple of 256 rows and validation splits throw
// ArgumentError. Predictions need no other rank: pass the local rows to `predict`.
namespace isograd {

double mse_gradient(const Engine& engine, const mpi::DistributedData& data,
                    const Parameters& parameters, Parameters& gradient,
                    const GradientOptions& options = {});

std::vector<Evaluation> mse_gradients(const Engine& engine, const mpi::DistributedData& data,
                                      std::span<const Parameters> points,
                                      const GradientOptions& options = {});

double numerical_mse_gradient(const Engine& engine, const mpi::DistributedData& data,
                              const Parameters& parameters, Parameters& gradient,
                              const Perturbation& perturbation = {},
                              const GradientOptions& options = {});

Score score(const Engine& engine, const mpi::DistributedData& data, const Model& model);

/// Any ranks may set `callback`; if one returns false, all stop at that step. Any may set
/// `on_checkpoint`, which then runs by that rank's own clock and so must not communicate.
FitResult fit(const Engine& engine, const mpi::DistributedData& data,
              const FitOptions& options = {});

std::vector<FitResult> fit_each(const Engine& engine, const mpi::DistributedData& data,
                                std::span<const Variant> variants, const FitOptions& options = {});

CurveResult fit_curve(const Engine& engine, const mpi::DistributedData& data, const Curve& curve,
                      const std::vector<double>& start, const CurveOptions& options = {});

}  // namespace isograd
