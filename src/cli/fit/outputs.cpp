#include "cli/fit/outputs.hpp"

#include <fmt/core.h>

#include <isograd/error.hpp>
#include <isograd/io/model_file.hpp>

#include "cli/result_output.hpp"
#include "cli/signals.hpp"

namespace isograd::cli {
namespace {

FileNames result_files(const FitChoice& choice) {
  return {choice.output, choice.descent.history, choice.plot};
}

const FitChoice& checked(const FitChoice& choice, const Console& console) {
  const FileNames results = result_files(choice);
  FileNames all = results;
  all.push_back(choice.checkpoint);
  require_distinct_files(all, choice.data.files(), {choice.init});
  // A checkpoint alone may replace the one that it goes on from.
  require_distinct_files(results, choice.data.files(), {choice.resume});
  require_room_for_json(console, results);
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is the constructor's argument.
  return choice;
}

}  // namespace

FitOutputs::FitOutputs(const FitChoice& choice, const Console& console)
    : choice_(checked(choice, console)),
      console_(console),
      history_(choice.descent.history),
      plot_(choice.plot) {
  if (choice.output) {
    model_.emplace(*choice.output);
  }
  if (choice.checkpoint) {
    checkpoint_.emplace(*choice.checkpoint, choice.checkpoint_seconds, choice.resume,
                        result_files(choice), console);
  }
}

void FitOutputs::deliver(const FitReport& report) {
  // Neither a full disk nor a closed pipe loses what could still go to the other.
  std::exception_ptr failure;
  try {
    save(report);
  } catch (const IoError&) {
    failure = std::current_exception();
  }
  print(report);
  if (failure) {
    std::rethrow_exception(failure);
  }
  for (const std::string& notice : report.best().result.notices) {
    console_.notice(notice);
  }
  if (model_ && !report.best().answered()) {
    console_.notice(fmt::format("there is no model, so {} is not written", *choice_.output));
  }
  if (checkpoint_ && stop_requested() && report.best().result.status == Status::stopped) {
    console_.notice("to go on, give the same options with --resume " + *choice_.checkpoint);
  }
}

void FitOutputs::save(const FitReport& report) {
  const FitRun& best = report.best();
  if (checkpoint_ && best.result.status != Status::diverged) {
    checkpoint_->flush();
  }
  if (model_ && best.answered()) {
    io::SavedModel saved{report.data.schema};
    for (const TargetFit& target : best.result.targets) {
      if (report.formula) {
        saved.formula = {report.formula->text, report.terms, target.last_iterate.coefficients};
      } else {
        saved.models.push_back(target.last_iterate);
      }
    }
    io::write_model(*model_, saved);
  }
  if (history_.wanted()) {
    std::vector<const History*> histories;
    histories.reserve(report.runs.size());
    for (const FitRun& run : report.runs) {
      histories.push_back(&run.result.history);
    }
    history_.write(histories, report.parameter_names());
  }
}

void FitOutputs::print(const FitReport& report) const {
  if (console_.json()) {
    console_.print_json(json(report));
  } else {
    print_summary(console_, result_files(choice_), summary(report));
  }
}

}  // namespace isograd::cli
