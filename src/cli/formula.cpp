#include "cli/formula.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>

#include "cli/expression.hpp"
#include "cli/name_match.hpp"
#include "kernels/contract.hpp"

namespace isograd::cli {
namespace {

using Kind = Operation::Kind;
using Column = std::array<double, contract::leaf_rows>;

struct Program {
  std::vector<Operation> operations;
  // The variables are the parameters and then the features.
  std::size_t parameters;
};

// Evaluates a formula an operation at a time over a whole block, and keeps every result. Finite
// differences move one parameter at a time over the same rows, so most results can stand.
class Evaluator {
 public:
  void evaluate(const std::shared_ptr<const Program>& program, const isograd::RowBlock& block,
                std::span<const double> parameters, std::span<double> out) {
    const bool afresh = program != program_ || block.rows != rows_;
    program_ = program;
    rows_ = block.rows;
    slots_.resize(program->operations.size());
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      const Operation& operation = program->operations[index];
      Slot& slot = slots_[index];
      if (operation.kind == Kind::number) {
        load(slot, {&operation.number, 1}, afresh);
      } else if (operation.kind != Kind::variable) {
        compute(slot, operation, afresh);
      } else if (operation.variable < program->parameters) {
        load(slot, parameters.subspan(operation.variable, 1), afresh);
      } else {
        load(slot, block.column(operation.variable - program->parameters), afresh);
      }
    }
    std::copy_n(slots_.back().values.begin(), rows_, out.begin());
  }

 private:
  struct Slot {
    Column values;
    // Whether all the rows have one value, and whether this call has changed any.
    bool uniform;
    bool changed;
  };

  void spread(Slot& slot) const {
    if (slot.uniform) {
      std::fill_n(slot.values.begin(), rows_, double{slot.values[0]});
    }
  }

  void load(Slot& slot, std::span<const double> values, bool afresh) const {
    slot.uniform = values.size() == 1;
    slot.changed =
        afresh || std::memcmp(slot.values.data(), values.data(), values.size_bytes()) != 0;
    if (slot.changed) {
      std::ranges::copy(values, slot.values.begin());
      spread(slot);
    }
  }

  void compute(Slot& slot, const Operation& operation, bool afresh) {
    slot.uniform = true;
    slot.changed = afresh;
    for (const std::size_t operand : operation.operands) {
      slot.uniform = slot.uniform && slots_[operand].uniform;
      slot.changed = slot.changed || slots_[operand].changed;
    }
    if (slot.changed) {
      apply(operation, slot.uniform ? 1 : rows_, slot.values.data());
      spread(slot);
    }
  }

  void apply(const Operation& operation, std::size_t rows, double* out) {
    const auto operand = [&](std::size_t at) {
      return slots_[operation.operands[at]].values.data();
    };
    const auto pairwise = [&](auto function) {
      std::transform(operand(0), operand(0) + rows, operand(1), out, function);
    };
    switch (operation.kind) {
      case Kind::add:
        return pairwise(std::plus());
      case Kind::subtract:
        return pairwise(std::minus());
      case Kind::multiply:
        return pairwise(std::multiplies());
      case Kind::divide:
        return pairwise(std::divides());
      case Kind::power:
        return pairwise([](double x, double y) { return y == 2 ? x * x : std::pow(x, y); });
      case Kind::binary:
        return pairwise(operation.binary);
      case Kind::unary:
        std::transform(operand(0), operand(0) + rows, out, operation.unary);
        return;
      default:
        break;
    }
    arguments_.resize(operation.operands.size());
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t at = 0; at < arguments_.size(); ++at) {
        arguments_[at] = operand(at)[row];
      }
      out[row] = operation.variadic(arguments_.data(), static_cast<int>(arguments_.size()));
    }
  }

  std::shared_ptr<const Program> program_;
  std::size_t rows_ = 0;
  std::vector<Slot> slots_;
  std::vector<double> arguments_;
};

// A hidden column keeps its place, under no name.
Expression parse(const std::string& formula, const std::vector<std::string>& parameters,
                 const std::vector<std::string>& columns) {
  std::vector<std::string> variables = parameters;
  for (const std::string& column : columns) {
    variables.push_back(std::ranges::count(parameters, column) == 0 ? column : "");
  }
  while (true) {
    try {
      return {formula, variables};
    } catch (const UnknownVariable& unknown) {
      // A column in another letter case takes the formula's spelling, once.
      const std::optional<std::size_t> column = match_names({unknown.name}, columns).front();
      if (!column || columns[*column] == unknown.name ||
          std::exchange(variables[parameters.size() + *column], unknown.name) != columns[*column]) {
        throw;
      }
    }
  }
}

}  // namespace

std::vector<std::string> columns_in(const std::string& formula,
                                    const std::vector<std::string>& parameters,
                                    const std::vector<std::string>& columns) {
  const Expression expression = parse(formula, parameters, columns);
  std::vector<std::string> used;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (expression.uses(parameters.size() + column)) {
      used.push_back(columns[column]);
    }
  }
  return used;
}

Curve formula_curve(const std::string& formula, const std::vector<std::string>& parameters,
                    const std::vector<std::string>& features) {
  const auto program = std::make_shared<const Program>(
      Program{parse(formula, parameters, features).operations(), parameters.size()});
  return {.predict =
              [program](const isograd::RowBlock& block, std::span<const double> values,
                        std::span<double> out) {
                thread_local Evaluator evaluator;
                evaluator.evaluate(program, block, values, out);
              },
          .thread_safe = true};
}

}  // namespace isograd::cli
