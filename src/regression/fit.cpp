#include <algorithm>
#include <optional>
#include <utility>

#include <isograd/error.hpp>
#include <isograd/fit.hpp>

#include "data/views.hpp"
#include "regression/descent_fit.hpp"
#include "regression/exact_fit.hpp"
#include "regression/scoring.hpp"
#include "regression/settings.hpp"
#include "regression/sparse_fit.hpp"

namespace isograd {
namespace {

using data::SplitSource;

FitOptions with_variant(FitOptions options, const Variant& variant) {
  options.learning_rate = variant.learning_rate;
  options.l2 = variant.l2;
  options.l1 = variant.l1;
  return options;
}

FitResult fit_automatically(const regression::Input& input, FitOptions options) {
  const Shape& shape = input.source.shape();
  if (options.l1 == 0 || regression::moments_can_take(shape, options.degree)) {
    return regression::fit_exactly(input, options);
  }
  if (std::optional<FitResult> sparse = regression::fit_sparse(input, options)) {
    return std::move(*sparse);
  }
  options.optimizer = Optimizer::nesterov;
  options.validation = 0;
  const Variant variant{{}, options.l2, options.l1};
  return std::move(regression::fit_by_descent(input, nullptr, {&variant, 1}, options,
                                              regression::resolve(options, shape))
                       .front());
}

// The rows to fit, and those held out if the options ask for that.
class Split {
 public:
  // With `keep_positions`, rows of weight 0 are split like the others, and then masked.
  Split(const regression::Input& all, const FitOptions& options, bool keep_positions) : all_(all) {
    const data::Source& rows = all.origin;
    const std::size_t held_out = regression::held_out_rows(
        options, keep_positions ? rows.shape().rows : all.count_unmasked_rows());
    if (held_out == 0) {
      return;
    }
    if (rows.distribution() != nullptr) {
      throw ArgumentError("a validation split cannot be made across processes");
    }
    if (!keep_positions && all.masked_row_count != 0) {
      eligible_rows_ = data::list_nonzero_weight_rows(all.engine, rows);
    }
    training_.emplace(all, held_out, options.seed, SplitSource::Side::training, eligible_rows_);
    validation_.emplace(all, held_out, options.seed, SplitSource::Side::validation, eligible_rows_);
    regression::checked_summary(validation_->input);
  }

  regression::Input training() const { return training_ ? training_->input : all_; }
  const data::Source* validation() const {
    return validation_ ? &validation_->input.source : nullptr;
  }

  void complete(FitResult& result) const {
    result.zero_weight_rows = all_.masked_row_count;
    result.rows = training().count_unmasked_rows() + result.zero_weight_rows;
    if (result.settings.driver == Driver::automatic) {
      result.settings.batch_size = training().source.shape().rows;
    }
    for (std::size_t target = 0; validation_ && target < result.targets.size(); ++target) {
      TargetFit& fit = result.targets[target];
      fit.validation_mse =
          regression::model_mse(all_.engine, *validation(), fit.last_iterate, target);
      result.validation_rows = validation_->input.count_unmasked_rows();
    }
  }

 private:
  struct Subset {
    Subset(const regression::Input& all, std::size_t held_out, std::uint64_t seed,
           SplitSource::Side side, std::span<const std::uint64_t> eligible_rows)
        : rows(all.origin, held_out, seed, side, eligible_rows),
          masked(all.engine, rows),
          input(all.with_mask(masked)) {}

    SplitSource rows;
    data::MaskedSource masked;
    regression::Input input;
  };

  regression::Input all_;
  std::vector<std::uint64_t> eligible_rows_;
  std::optional<Subset> training_;
  std::optional<Subset> validation_;
};

}  // namespace

std::vector<FitResult> fit_each(const Engine& engine, const Data& data,
                                std::span<const Variant> variants, const FitOptions& options) {
  if (variants.size() > 1 && (options.on_checkpoint || options.resume)) {
    throw ArgumentError("a checkpoint holds one run; train the rates or penalties one at a time");
  }
  std::vector<FitResult> results;
  data::with_source(data, [&](const data::Source& rows) {
    const data::MaskedSource masked(engine, rows);
    const regression::Input all =
        regression::Input{engine, rows, rows, options.feature_names}.with_mask(masked);
    std::vector<FitSettings> settings;
    for (const Variant& variant : variants) {
      settings.push_back(regression::resolve(with_variant(options, variant), rows.shape()));
    }
    if (variants.empty()) {
      return;
    }
    if (all.count_unmasked_rows() == 0) {
      throw DataError("every row has a weight of zero");
    }
    // A descent's batches and checkpoints refer to the rows by position.
    const Split split(all, options, std::ranges::any_of(settings, [](const FitSettings& entry) {
                        return entry.driver != Driver::automatic;
                      }));
    const bool together = std::all_of(variants.begin(), variants.end(), [](const Variant& variant) {
      return variant.learning_rate.has_value();
    });
    if (together) {
      results = regression::fit_by_descent(split.training(), split.validation(), variants, options,
                                           settings.front());
    }
    for (std::size_t index = results.size(); index < variants.size(); ++index) {
      results.push_back(
          settings[index].driver == Driver::automatic
              ? fit_automatically(split.training(), with_variant(options, variants[index]))
              : std::move(regression::fit_by_descent(split.training(), split.validation(),
                                                     variants.subspan(index, 1), options,
                                                     settings[index])
                              .front()));
    }
    for (FitResult& result : results) {
      split.complete(result);
    }
  });
  return results;
}

FitResult fit(const Engine& engine, const Data& data, const FitOptions& options) {
  const Variant variant{options.learning_rate, options.l2, options.l1};
  return std::move(fit_each(engine, data, {&variant, 1}, options).front());
}

const Model& FitResult::model(std::size_t target) const {
  if (!has_answer(status)) {
    throw Error("the fit has no model (" + std::string(name(status)) + "): " + message);
  }
  if (target >= targets.size()) {
    throw ArgumentError("the fit has no target with index " + std::to_string(target));
  }
  return targets[target].last_iterate;
}

}  // namespace isograd
