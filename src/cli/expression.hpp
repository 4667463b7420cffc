#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <isograd/error.hpp>

#include "cli/options.hpp"
#include "cli/point.hpp"

namespace isograd::cli {

// One step of a formula, on the results of earlier steps.
struct Operation {
  enum class Kind {
    number,
    variable,
    add,
    subtract,
    multiply,
    divide,
    power,
    unary,
    binary,
    variadic
  };

  Kind kind = Kind::number;
  std::vector<std::size_t> operands = {};
  // Whichever of these the kind calls for.
  double number = 0;
  std::size_t variable = 0;
  double (*unary)(double) = nullptr;
  double (*binary)(double, double) = nullptr;
  double (*variadic)(const double*, int) = nullptr;
};

class UnknownVariable : public ArgumentError {
 public:
  UnknownVariable(const std::string& message, std::string_view unknown)
      : ArgumentError(message), name(unknown) {}

  std::string name;
};

// A formula that a user typed. One object serves one thread at a time; copies are independent.
class Expression {
 public:
  static constexpr std::size_t max_length = 10'000;

  // Throws an ArgumentError that names the position or the unknown variable. A variable hides the
  // constant of its name (pi, e). One whose name is no identifier goes in quotes or backticks.
  Expression(std::string formula, std::vector<std::string> variables);

  Expression(const Expression& other);
  Expression& operator=(const Expression&) = delete;
  ~Expression();

  // One value for each variable. NaN outside the formula's domain.
  double operator()(std::span<const double> values);

  const std::string& formula() const { return formula_; }
  const std::vector<std::string>& variables() const { return variables_; }
  bool uses(std::size_t variable) const;

  // For evaluating many points at once. The last step gives the value.
  std::vector<Operation> operations() const;

 private:
  struct Compiled;

  std::string formula_;
  std::vector<std::string> variables_;
  std::unique_ptr<Compiled> compiled_;
};

// Adds the positional argument EXPR.
void declare_expression(Options& options, std::string& formula);

// Throws an ArgumentError that names the point unless the value is finite.
double finite_value(Expression& expression, const NamedPoint& point);

// The operators, functions and constants, for --help.
std::string expression_help();

}  // namespace isograd::cli
