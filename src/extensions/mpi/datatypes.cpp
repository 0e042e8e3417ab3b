#include "extensions/mpi/datatypes.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/GlobalVariable.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

using Content = Datatype::Content;

Datatype in_open_mpi(StringRef name) {
  const auto has_any = [&](ArrayRef<StringRef> words) {
    return any_of(words, [&](StringRef word) { return name.contains(word); });
  };
  if (name == "float") return {Content::numbers, Kind::single_precision};
  if (name == "double") return {Content::numbers, Kind::double_precision};
  if (name == "long_double") return {Content::numbers, Kind::extended_precision};
  if (has_any({"float", "double", "dbl", "real", "complex", "cplex"})) return {Content::numbers};
  if (name == "packed") return Datatype::packed();
  if (is_contained({"byte", "char", "signed_char", "unsigned_char", "int8_t", "uint8_t"}, name))
    return {Content::bytes};
  return {.content = Content::integers, .word = has_any({"long", "64", "aint", "offset", "count", "2int"}) ? 8 : 4};
}

/// MPICH's ABI fixes these handles. Most have 0x4c in the top byte, the size in the second lowest and a number in the
/// lowest. The pairs for MPI_MINLOC have 0x8c in the top byte.
Datatype in_mpich(std::uint64_t handle) {
  constexpr std::uint64_t null = 0x0c000000;
  constexpr std::uint64_t float_int = 0x8c000000, double_int = 0x8c000001, long_double_int = 0x8c000004;
  constexpr std::uint64_t long_int = 0x8c000002, short_int = 0x8c000003;
  if (is_contained({float_int, double_int, long_double_int}, handle)) return {Content::numbers};
  if (is_contained({null, long_int, short_int}, handle)) return {.content = Content::integers, .word = 16};
  if (handle >> 16 != 0x4c00) return {};
  const auto size = static_cast<std::int64_t>((handle >> 8) & 0xff);
  const auto number = static_cast<int>(handle & 0xff);
  if (number == 0x0a) return {Content::numbers, Kind::single_precision};
  if (number == 0x0b) return {Content::numbers, Kind::double_precision};
  if (number == 0x0c) return {Content::numbers, Kind::extended_precision};
  if (number == 0x0f) return Datatype::packed();
  constexpr int of_fortran[] = {0x1c, 0x1e, 0x1f, 0x21, 0x22, 0x23, 0x27, 0x28, 0x29, 0x2a, 0x2b, 0x2c};
  constexpr int complex[] = {0x34, 0x35, 0x36, 0x40, 0x41, 0x42};
  if (is_contained(of_fortran, number) || is_contained(complex, number)) return {Content::numbers};
  constexpr int of_bytes[] = {0x01, 0x02, 0x0d, 0x18, 0x37, 0x3b};
  if (is_contained(of_bytes, number)) return {Content::bytes};
  return {.content = Content::integers, .word = std::max<std::int64_t>(size, 1)};
}

}  // namespace

Datatype Datatype::of(const Value& handle) {
  if (const auto* number = dyn_cast<ConstantInt>(&handle)) return in_mpich(number->getZExtValue());
  StringRef name = isa<GlobalVariable>(handle) ? handle.getName() : "";
  return name.consume_front("ompi_mpi_") ? in_open_mpi(name) : Datatype();
}

}  // namespace ebb::compiler
