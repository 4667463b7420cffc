#include "cli/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>
#include <utility>

#include <isograd/error.hpp>

#include "cli/bytecode.hpp"
#include "io/request.hpp"

namespace isograd::cli {
namespace {

struct NamedFunction {
  const char* name;
  double (*function)(double);
};

// muparser's own log2 and inverse hyperbolic functions lose digits, so all are the C library's.
constexpr std::array<NamedFunction, 26> unary_functions{{
    {"abs", std::fabs},    {"sqrt", std::sqrt},   {"cbrt", std::cbrt}, {"exp", std::exp},
    {"expm1", std::expm1}, {"log", std::log},     {"ln", std::log},    {"log1p", std::log1p},
    {"log2", std::log2},   {"log10", std::log10}, {"sin", std::sin},   {"cos", std::cos},
    {"tan", std::tan},     {"asin", std::asin},   {"acos", std::acos}, {"atan", std::atan},
    {"sinh", std::sinh},   {"cosh", std::cosh},   {"tanh", std::tanh}, {"asinh", std::asinh},
    {"acosh", std::acosh}, {"atanh", std::atanh}, {"erf", std::erf},   {"erfc", std::erfc},
    {"floor", std::floor}, {"ceil", std::ceil},
}};

// NaN if any value is, so that a point outside the domain stays outside.
template <class Better>
double extreme(const double* values, int count) {
  double best = values[0];
  for (int index = 1; index < count; ++index) {
    best = std::isnan(values[index]) || Better()(values[index], best) ? values[index] : best;
  }
  return best;
}

double sign(double x) {
  return x > 0 ? 1 : x < 0 ? -1 : x;
}

void define_language(mu::Parser& parser) {
  // The optimiser rewrites (x - 4.2e9)/7 as x/7 - 6e8, which loses most digits.
  parser.EnableOptimizer(false);
  parser.ClearConst();
  parser.ClearFun();
  for (const auto& [name, function] : unary_functions) {
    parser.DefineFun(name, function);
  }
  using Binary = double (*)(double, double);
  parser.DefineFun("pow", static_cast<Binary>(std::pow));
  parser.DefineFun("atan2", static_cast<Binary>(std::atan2));
  parser.DefineFun("hypot", static_cast<Binary>(std::hypot));
  parser.DefineFun("sign", sign);
  parser.DefineFun("min", extreme<std::less<>>);
  parser.DefineFun("max", extreme<std::greater<>>);
  // Bytes past ASCII may be in names, so that θ is a variable.
  std::string letters = parser.ValidNameChars();
  for (int byte = 0x80; byte <= 0xff; ++byte) {
    letters += static_cast<char>(byte);
  }
  parser.DefineNameChars(letters.c_str());
}

bool in_name(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || byte >= 0x80;
}

std::string complaint(std::string_view formula, std::size_t offset, std::string_view problem,
                      std::string_view advice) {
  const auto characters = std::ranges::count_if(formula.substr(0, offset),
                                                [](char byte) { return (byte & 0xc0) != 0x80; });
  return fmt::format("{} at position {} of the expression{}{}", problem, characters + 1,
                     advice.empty() ? "" : "; ", advice);
}

[[noreturn]] void refuse(std::string_view formula, std::size_t offset, std::string_view problem,
                         std::string_view advice = {}) {
  throw ArgumentError(complaint(formula, offset, problem, advice));
}

[[noreturn]] void refuse_unknown(std::string_view formula, std::size_t offset,
                                 std::string_view name, std::vector<std::string> variables) {
  std::erase(variables, "");
  throw UnknownVariable(complaint(formula, offset, fmt::format("unknown variable '{}'", name),
                                  "the variables are " + io::list_names(variables)),
                        name);
}

// A formula in which each quoted name has given way to an alias that is no UTF-8, padded to its
// length, and the variable that each alias stands for.
struct Unquoted {
  std::string text;
  std::map<std::string, std::size_t> aliases = {};
};

Unquoted unquote(const std::string& formula, const std::vector<std::string>& variables) {
  Unquoted result{formula};
  for (std::size_t first = formula.find_first_of("\"`"); first != std::string::npos;) {
    const char quote = formula[first];
    std::string name;
    std::size_t last = first + 1;
    // A doubled quote stands for itself.
    for (; last < formula.size() && (formula[last] != quote || formula[last + 1] == quote);
         ++last) {
      last += formula[last] == quote ? 1 : 0;
      name += formula[last];
    }
    if (last == formula.size()) {
      refuse(formula, first, "unclosed quote");
    }
    const auto found = std::ranges::find(variables, name);
    if (name.empty() || found == variables.end()) {
      refuse_unknown(formula, first, name, variables);
    }
    const std::size_t count = result.aliases.size();
    std::string alias{'\xff', static_cast<char>(0x80 + count / 128),
                      static_cast<char>(0x80 + count % 128)};
    result.aliases[alias] = found - variables.begin();
    alias.resize(last + 1 - first, ' ');
    result.text.replace(first, alias.size(), alias);
    first = formula.find_first_of("\"`", last + 1);
  }
  return result;
}

// muparser evaluates 0<x<1 as (0<x)<1, and pairs '?' with ':' across parentheses and commas.
// `text` is `formula` without its quoted names.
void check_operator_nesting(const std::string& formula, std::string_view text) {
  struct Scope {
    bool has_comparison = false;
    // The offset of each '?' that has no ':' yet.
    std::vector<std::size_t> conditionals = {};
  };
  std::vector<Scope> scopes(1);
  for (std::size_t offset = 0; offset <= text.size(); ++offset) {
    const char character = offset < text.size() ? text[offset] : ',';
    Scope& scope = scopes.back();
    if ((character == ',' || character == ')') && !scope.conditionals.empty()) {
      refuse(formula, scope.conditionals.back(), "'?' without ':'");
    }
    if (std::string_view(",?:&|").contains(character)) {
      scope.has_comparison = false;
    }
    if (std::string_view("<>=!").contains(character)) {
      if (std::exchange(scope.has_comparison, true)) {
        refuse(formula, offset, "chained comparison",
               "join comparisons with '&&', as in 'a<x && x<b', or use parentheses");
      }
      // The rest of the operator; muparser reports an invalid one such as '<>'.
      offset = std::min(text.find_first_not_of("<>=", offset + 1), text.size()) - 1;
    } else if (character == '?') {
      scope.conditionals.push_back(offset);
    } else if (character == ':') {
      if (scope.conditionals.empty()) {
        refuse(formula, offset, "':' without '?'");
      }
      scope.conditionals.pop_back();
    } else if (character == '(') {
      scopes.emplace_back();
    } else if (character == ')' && scopes.size() > 1) {
      scopes.pop_back();
    }
  }
}

// Refuses what muparser accepts but a formula must not hold, and what it reports without a place.
// Returns the formula in muparser's spelling, with every character where it was.
std::string screen(const std::string& formula, std::string spelt) {
  std::vector<std::size_t> open;
  for (std::size_t offset = 0; offset < formula.size(); ++offset) {
    const char letter = spelt[offset];
    const char next = spelt[offset + 1];
    if (next == '=' && std::string_view("<>=!").contains(letter)) {
      ++offset;
    } else if (letter == '*' && next == '*') {
      spelt.replace(offset++, 2, " ^");
    } else if (letter == '=') {
      refuse(formula, offset, "unexpected '='",
             "give only the right-hand side, or compare with '=='");
    } else if (letter == ',' && open.empty()) {
      refuse(formula, offset, "unexpected ','", "give one formula, with '.' as the decimal point");
    } else if (letter == '(') {
      open.push_back(offset);
    } else if (letter == ')' && !open.empty()) {
      open.pop_back();
    } else if (std::isspace(static_cast<unsigned char>(letter)) != 0) {
      spelt[offset] = ' ';
    } else if (!in_name(letter) && !std::string_view("+-*/^<>&|?:.,").contains(letter)) {
      refuse(formula, offset, fmt::format("unexpected '{}'", letter));
    }
  }
  if (!open.empty()) {
    refuse(formula, open.back(), "unclosed '('");
  }
  check_operator_nesting(formula, spelt);
  // muparser knows a function only if its bracket follows at once: "sin (x)" becomes "sin( x)".
  for (std::size_t offset = spelt.size(); offset-- > 1;) {
    if (spelt[offset] == '(' && spelt[offset - 1] == ' ') {
      std::swap(spelt[offset], spelt[offset - 1]);
    }
  }
  return spelt;
}

std::string_view name_at(std::string_view formula, std::size_t offset) {
  const std::string_view rest = formula.substr(offset);
  return rest.substr(0, std::ranges::find_if_not(rest, in_name) - rest.begin());
}

[[noreturn]] void explain(const mu::ParserError& error, const mu::Parser& parser,
                          const std::string& formula, const Unquoted& unquoted,
                          const std::vector<std::string>& variables) {
  const auto alias = unquoted.aliases.find(error.GetToken());
  const std::string& token =
      alias != unquoted.aliases.end() ? variables[alias->second] : error.GetToken();
  const auto reported = std::min(static_cast<std::size_t>(error.GetPos()), formula.size());
  // muparser reports some tokens by their start, and others by their end.
  const std::size_t offset = std::min(unquoted.text.rfind(error.GetToken(), reported), reported);
  const std::string name(name_at(formula, offset));
  switch (error.GetCode()) {
    case mu::ecUNASSIGNABLE_TOKEN:
      if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0) {
        refuse(formula, offset,
               fmt::format("cannot read '{}'", name.empty() ? formula.substr(offset, 1) : name));
      }
      if (parser.GetFunDef().contains(name)) {
        refuse(formula, offset, fmt::format("no '(' after the function '{}'", name));
      }
      if (formula[std::min(formula.find_first_not_of(' ', offset + name.size()), formula.size())] ==
          '(') {
        refuse(formula, offset, fmt::format("unknown function '{}'", name));
      }
      refuse_unknown(formula, offset, name, variables);
    case mu::ecUNEXPECTED_EOF:
      refuse(formula, formula.size(), "a value is missing");
    case mu::ecTOO_MANY_PARAMS:
    case mu::ecTOO_FEW_PARAMS:
      refuse(formula, offset, fmt::format("wrong number of arguments for '{}'", token));
    case mu::ecUNEXPECTED_VAR:
    case mu::ecUNEXPECTED_VAL:
    case mu::ecUNEXPECTED_FUN:
    case mu::ecUNEXPECTED_PARENS:
      refuse(formula, offset, fmt::format("unexpected '{}'", token),
             token == ")" ? "" : "a product needs '*'");
    case mu::ecUNEXPECTED_ARG:
      refuse(formula, formula.rfind(',', reported), "unexpected ','");
    default:
      refuse(formula, offset, token.empty() ? "a mistake" : fmt::format("unexpected '{}'", token));
  }
}

}  // namespace

struct Expression::Compiled {
  mu::Parser parser;
  std::vector<double> values;
  std::vector<bool> used;
};

Expression::Expression(std::string formula, std::vector<std::string> variables)
    : formula_(std::move(formula)), variables_(std::move(variables)) {
  if (formula_.size() > max_length) {
    throw ArgumentError(fmt::format("the expression has {} bytes, and the limit is {}",
                                    formula_.size(), max_length));
  }
  const Unquoted unquoted = unquote(formula_, variables_);
  const std::string spelt = screen(formula_, unquoted.text);
  if (spelt.find_first_not_of(' ') == std::string::npos) {
    throw ArgumentError("the expression is empty");
  }
  // muparser's parsers share a locale and tables of messages.
  static std::mutex compiling;
  const std::lock_guard lock(compiling);
  compiled_ = std::make_unique<Compiled>();
  mu::Parser& parser = compiled_->parser;
  compiled_->values.resize(variables_.size());
  try {
    define_language(parser);
    for (const auto& [name, value] : {std::pair{"pi", std::numbers::pi}, {"e", std::numbers::e}}) {
      if (std::ranges::find(variables_, name) == variables_.end()) {
        parser.DefineConst(name, value);
      }
    }
    for (std::size_t index = 0; index < variables_.size(); ++index) {
      const std::string& name = variables_[index];
      if (!name.empty() && name_at(name, 0) == name && name.size() < mu::MaxLenIdentifier &&
          std::isdigit(static_cast<unsigned char>(name[0])) == 0) {
        parser.DefineVar(name, &compiled_->values[index]);
      }
    }
    for (const auto& [alias, index] : unquoted.aliases) {
      parser.DefineVar(alias, &compiled_->values[index]);
    }
    parser.SetExpr(spelt);
    parser.Eval();
    compiled_->used.resize(variables_.size());
    for (const auto& [name, value] : parser.GetUsedVar()) {
      compiled_->used[value - compiled_->values.data()] = true;
    }
    // Listing the variables discards the compiled form.
    parser.Eval();
  } catch (const mu::ParserError& error) {
    explain(error, parser, formula_, unquoted, variables_);
  }
}

Expression::Expression(const Expression& other) : Expression(other.formula_, other.variables_) {}

Expression::~Expression() = default;

double Expression::operator()(std::span<const double> values) {
  std::copy_n(values.begin(), compiled_->values.size(), compiled_->values.begin());
  return compiled_->parser.Eval();
}

bool Expression::uses(std::size_t variable) const {
  return compiled_->used[variable];
}

std::vector<Operation> Expression::operations() const {
  return operations_of(compiled_->parser.GetByteCode().GetBase(), compiled_->values.data());
}

void declare_expression(Options& options, std::string& formula) {
  Option& option = options.add("EXPR", formula, text(), expression_help());
  option.required = true;
  option.may_be_negative = true;
}

double finite_value(Expression& expression, const NamedPoint& point) {
  const double value = expression(point.values);
  if (!std::isfinite(value)) {
    throw ArgumentError(fmt::format("the expression has no finite value at {}", point.text()));
  }
  return value;
}

std::string expression_help() {
  return "A formula with + - * / ^, comparisons, a ? b : c, pi, e, and\n"
         "abs sign min max floor ceil sqrt cbrt pow hypot exp expm1 erf erfc\n"
         "log (natural) log1p log2 log10 sin cos tan sinh cosh tanh, their\n"
         "inverses (asin ...) and atan2";
}

}  // namespace isograd::cli
