#include "optimize/descent.hpp"

#include <algorithm>
#include <iterator>

#include <isograd/error.hpp>

#include "optimize/settings.hpp"
#include "optimize/trajectory.hpp"
#include "runtime/float_mode.hpp"

namespace isograd::optimize {
namespace {

std::uint64_t steps_to_multiple(std::uint64_t step, std::uint64_t period) {
  return period - step % period;
}

class Loop {
 public:
  Loop(Objective& objective, StochasticObjective* batches, std::span<const Run> runs,
       const Observers& observers)
      : objective_(objective),
        batches_(batches),
        observers_(observers),
        size_(objective.size()),
        steps_per_epoch_(batches != nullptr ? batches->steps_per_epoch() : 1),
        history_every_(observers.history_every.value_or(steps_per_epoch_)),
        callback_every_(observers.callback_every.value_or(steps_per_epoch_)),
        endings_(runs.size()) {
    if (steps_per_epoch_ == 0) {
      throw ArgumentError("an epoch must have at least one step");
    }
    validate(observers);
    runs_.reserve(runs.size());
    for (const Run& run : runs) {
      validate(run, size_, batches != nullptr);
      runs_.emplace_back(run, objective, batches);
    }
  }

  std::vector<Outcome> descend(std::span<const Snapshot> resume) {
    if (!resume.empty() && resume.size() != runs_.size()) {
      throw DataError("the checkpoint holds another number of runs");
    }
    for (std::size_t i = 0; i < resume.size(); ++i) {
      runs_[i].restore(resume[i]);
    }
    select_all();
    review(true);
    while (select_hindmost()) {
      if (batches_ != nullptr) {
        step_on_batches();
      } else {
        step_on_full_gradients();
      }
      review(false);
    }
    return finish();
  }

 private:
  std::size_t index(const Trajectory* run) const { return run - runs_.data(); }

  void select_all() {
    group_.clear();
    for (Trajectory& run : runs_) {
      group_.push_back(&run);
    }
  }

  // Runs that were resumed at different steps join up as the hindmost reach the others.
  bool select_hindmost() {
    group_.clear();
    for (Trajectory& run : runs_) {
      if (endings_[index(&run)]) {
        continue;
      }
      if (!group_.empty() && run.step() < group_step_) {
        group_.clear();
      }
      if (group_.empty() || run.step() == group_step_) {
        group_step_ = run.step();
        group_.push_back(&run);
      }
    }
    return !group_.empty();
  }

  void reserve_shared(std::size_t count) {
    points_.resize(count * size_);
    gradients_.resize(count * size_);
    values_.resize(count);
  }

  std::span<double> slot(std::vector<double>& shared, std::size_t i) const {
    return {shared.data() + i * size_, size_};
  }

  // Makes whole evaluations until no run of the group wants another.
  void serve_requests() {
    while (true) {
      sharing_.clear();
      std::ranges::copy_if(group_, std::back_inserter(sharing_),
                           [](Trajectory* run) { return run->wanted() != nullptr; });
      if (sharing_.empty()) {
        return;
      }
      evaluate_wanted();
      for (Trajectory* run : sharing_) {
        run->receive();
      }
    }
  }

  void evaluate_wanted() {
    if (sharing_.size() == 1) {
      Sample& sample = *sharing_[0]->wanted();
      objective_.evaluate(sample.point, {&sample.objective, 1}, sample.gradient);
      return;
    }
    reserve_shared(sharing_.size());
    for (std::size_t i = 0; i < sharing_.size(); ++i) {
      std::ranges::copy(sharing_[i]->wanted()->point, slot(points_, i).begin());
    }
    objective_.evaluate(points_, values_, gradients_);
    for (std::size_t i = 0; i < sharing_.size(); ++i) {
      Sample& sample = *sharing_[i]->wanted();
      sample.objective = values_[i];
      std::ranges::copy(slot(gradients_, i), sample.gradient.begin());
    }
  }

  void step_on_full_gradients() {
    for (Trajectory* run : group_) {
      run->begin_step();
    }
    serve_requests();
  }

  // Takes the steps up to the next one at which anything is judged or observed.
  void step_on_batches() {
    const std::uint64_t first = group_step_;
    // The first batch is a window of its own: it gives the value before any update.
    const std::uint64_t window =
        first == 0 ? 1
                   : std::min(steps_to_multiple(first, steps_per_epoch_),
                              steps_to_multiple(first, BatchMonitor::window_steps));
    std::uint64_t steps = window;
    if (observers_.history) {
      steps = std::min(steps, steps_to_multiple(first, history_every_));
    }
    if (observers_.callback) {
      steps = std::min(steps, steps_to_multiple(first, callback_every_));
    }

    sharing_.clear();
    for (Trajectory* run : group_) {
      run->plan_block(steps);
      if (run->fusable()) {
        run->take_fused_block();
      } else {
        sharing_.push_back(run);
      }
    }
    if (!sharing_.empty()) {
      take_shared_batches(first, steps);
    }
    for (Trajectory* run : group_) {
      run->end_block(steps == window);
    }
  }

  void take_shared_batches(std::uint64_t first, std::size_t steps) {
    const std::size_t count = sharing_.size();
    reserve_shared(count);
    const std::span<const double> points = count == 1 ? sharing_[0]->point() : points_;
    for (std::size_t k = 0; k < steps; ++k) {
      for (std::size_t i = 0; count > 1 && i < count; ++i) {
        std::ranges::copy(sharing_[i]->point(), slot(points_, i).begin());
      }
      batches_->evaluate_batch(first + k, points, values_, gradients_);
      for (std::size_t i = 0; i < count; ++i) {
        sharing_[i]->take_batch(k, values_[i], slot(gradients_, i));
      }
    }
  }

  // Judges the group's runs where they stand, and shows them to the observers.
  void review(bool starting) {
    const auto wants_row = [&](const Trajectory* run) {
      return observers_.history && (starting || run->step() % history_every_ == 0);
    };
    for (Trajectory* run : group_) {
      if (batches_ == nullptr || run->tests_tolerance() || wants_row(run)) {
        run->request_evaluation();
      }
    }
    serve_requests();
    for (Trajectory* run : group_) {
      std::optional<Reason>& ending = endings_[index(run)];
      ending = run->verdict();
      if (wants_row(run)) {
        run->record();
      }
      // A line search that failed took no step, and leaves nothing new to show.
      if (!starting && run->step() > group_step_ && !call_back(*run) && !ending) {
        ending = Reason::callback;
      }
    }
  }

  bool call_back(Trajectory& run) {
    const std::uint64_t step = run.step();
    if (!observers_.callback || (step % steps_per_epoch_ != 0 && step % callback_every_ != 0)) {
      return true;
    }
    const std::vector<double> parameters = objective_.reported(run.point());
    const Progress progress{step, run.epoch(), run.total_steps(), run.progress_value(), parameters};
    return observers_.callback(index(&run), progress, run.point(), [&] { return run.snapshot(); });
  }

  std::vector<Outcome> finish() {
    select_all();
    std::vector<bool> judged;
    for (Trajectory& run : runs_) {
      judged.push_back(observers_.evaluate_at_end || run.tests_tolerance() || run.suspicious());
      if (judged.back() || observers_.history) {
        run.request_evaluation();
      }
    }
    serve_requests();
    std::vector<Outcome> outcomes;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      if (observers_.history) {
        runs_[i].record();
      }
      outcomes.push_back(runs_[i].finish(runs_[i].final_verdict(*endings_[i], judged[i])));
    }
    return outcomes;
  }

  Objective& objective_;
  StochasticObjective* batches_;
  const Observers& observers_;
  std::size_t size_;
  std::uint64_t steps_per_epoch_;
  std::uint64_t history_every_;
  std::uint64_t callback_every_;
  std::vector<Trajectory> runs_;
  std::vector<std::optional<Reason>> endings_;
  // The runs that are stepping, and those of them that share the evaluation at hand.
  std::vector<Trajectory*> group_;
  std::vector<Trajectory*> sharing_;
  std::uint64_t group_step_ = 0;
  std::vector<double> points_;
  std::vector<double> values_;
  std::vector<double> gradients_;
};

}  // namespace

std::vector<Outcome> descend(Objective& objective, std::span<const Run> runs,
                             const Observers& observers, std::span<const Snapshot> resume) {
  const runtime::FloatMode mode;
  return Loop(objective, nullptr, runs, observers).descend(resume);
}

std::vector<Outcome> descend(StochasticObjective& objective, std::span<const Run> runs,
                             const Observers& observers, std::span<const Snapshot> resume) {
  const runtime::FloatMode mode;
  return Loop(objective, &objective, runs, observers).descend(resume);
}

}  // namespace isograd::optimize
