#include "cli/bytecode.hpp"

#include <muParserBytecode.h>

#include <cstdlib>
#include <functional>
#include <utility>

#include <isograd/error.hpp>

namespace isograd::cli {
namespace {

using Kind = Operation::Kind;

template <class Test>
Operation test() {
  return {.kind = Kind::binary,
          .binary = [](double x, double y) { return Test()(x, y) ? 1.0 : 0.0; }};
}

// The operands are the condition and both branches.
double choose(const double* operands, int /*count*/) {
  return operands[0] != 0 ? operands[1] : operands[2];
}

Operation call(const mu::SToken& token) {
  const auto function = token.Fun.cb._pRawFun;
  if (token.Fun.argc == 1) {
    return {.kind = Kind::unary, .unary = reinterpret_cast<mu::fun_type1>(function)};
  }
  if (token.Fun.argc == 2) {
    return {.kind = Kind::binary, .binary = reinterpret_cast<mu::fun_type2>(function)};
  }
  return {.kind = Kind::variadic, .variadic = reinterpret_cast<mu::multfun_type>(function)};
}

// The operation, and the number of its operands.
std::pair<Operation, int> translate(const mu::SToken& token, const double* variables) {
  switch (token.Cmd) {
    case mu::cmVAL:
      return {{.kind = Kind::number, .number = token.Val.data2}, 0};
    case mu::cmVAR:
      return {
          {.kind = Kind::variable, .variable = static_cast<std::size_t>(token.Val.ptr - variables)},
          0};
    case mu::cmFUNC:
      // A function of any number of arguments has their count negated.
      return {call(token), std::abs(token.Fun.argc)};
    case mu::cmENDIF:
      return {{.kind = Kind::variadic, .variadic = choose}, 3};
    case mu::cmADD:
      return {{Kind::add}, 2};
    case mu::cmSUB:
      return {{Kind::subtract}, 2};
    case mu::cmMUL:
      return {{Kind::multiply}, 2};
    case mu::cmDIV:
      return {{Kind::divide}, 2};
    case mu::cmPOW:
      return {{Kind::power}, 2};
    case mu::cmLE:
      return {test<std::less_equal<>>(), 2};
    case mu::cmGE:
      return {test<std::greater_equal<>>(), 2};
    case mu::cmNEQ:
      return {test<std::not_equal_to<>>(), 2};
    case mu::cmEQ:
      return {test<std::equal_to<>>(), 2};
    case mu::cmLT:
      return {test<std::less<>>(), 2};
    case mu::cmGT:
      return {test<std::greater<>>(), 2};
    case mu::cmLAND:
      return {test<std::logical_and<>>(), 2};
    case mu::cmLOR:
      return {test<std::logical_or<>>(), 2};
    default:
      throw ArgumentError("the expression has an operation that cannot be applied to columns");
  }
}

}  // namespace

std::vector<Operation> operations_of(const mu::SToken* code, const double* variables) {
  std::vector<Operation> operations;
  std::vector<std::size_t> stack;
  for (; code->Cmd != mu::cmEND; ++code) {
    // Rows take different branches, so there are no jumps: both are evaluated.
    if (code->Cmd == mu::cmIF || code->Cmd == mu::cmELSE) {
      continue;
    }
    auto [operation, count] = translate(*code, variables);
    operation.operands.assign(stack.end() - count, stack.end());
    stack.erase(stack.end() - count, stack.end());
    stack.push_back(operations.size());
    operations.push_back(std::move(operation));
  }
  return operations;
}

}  // namespace isograd::cli
