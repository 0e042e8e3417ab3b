#include "core/library.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cstdlib>

#include "core/compatibility.hpp"
#include "core/cuda.hpp"
#include "core/kokkos.hpp"
#include "core/nested.hpp"
#include "core/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// The tables hold qualified names. One that ends in '<', '::' or '_' is a prefix.

constexpr StringLiteral allocators[] = {"malloc", "operator new", "operator new[]",
                                        "Eigen::internal::handmade_aligned_malloc"};
constexpr StringLiteral aligned_allocators[] = {"aligned_alloc", "memalign"};
constexpr StringLiteral deallocators[] = {"free", "operator delete", "operator delete[]",
                                          "Eigen::internal::handmade_aligned_free"};

constexpr StringLiteral tree_readers[] = {"std::_Rb_tree_increment", "std::_Rb_tree_decrement"};
constexpr StringLiteral tree_writers[] = {"std::_Rb_tree_insert_and_rebalance", "std::_Rb_tree_rebalance_for_erase"};
constexpr StringLiteral list_writers[] = {"std::__detail::_List_node_base::"};

constexpr StringLiteral exception_functions[] = {"__cxa_allocate_exception",
                                                 "__cxa_free_exception",
                                                 "__cxa_throw",
                                                 "__cxa_rethrow",
                                                 "__cxa_begin_catch",
                                                 "__cxa_end_catch",
                                                 "__cxa_get_exception_ptr",
                                                 "__cxa_init_primary_exception",
                                                 "_Unwind_RaiseException",
                                                 "__cxa_call_unexpected",
                                                 "std::terminate"};

// clang-format off
constexpr StringLiteral text_functions[] = {
    "printf", "fprintf", "sprintf", "snprintf", "__printf_chk", "__fprintf_chk", "__sprintf_chk", "__snprintf_chk",
    "puts", "fputs", "putchar", "putc", "fputc", "fwrite", "fflush", "perror", "fopen", "fclose",
    "strlen", "strcmp", "strncmp", "strcpy", "strncpy", "strcat", "strchr", "memchr", "memcmp", "bcmp",
    "malloc_usable_size", "rand", "srand", "drand48", "clock", "time", "abort", "exit", "__assert_fail",
    "__cxa_guard_acquire", "__cxa_guard_release", "__cxa_guard_abort", "__cxa_atexit", "__cxa_thread_atexit",
    "__clang_call_terminate",
    "std::to_string", "std::__cxx11::to_string", "std::endl", "std::flush", "std::_Hash_bytes",
    "std::ostream::", "std::basic_ostream<", "std::basic_ios<", "std::ios_base::", "std::locale::",
    "std::basic_ofstream<", "std::basic_filebuf<", "std::basic_streambuf<", "std::__cxx11::basic_string<",
    "std::__cxx11::basic_stringbuf<", "std::__cxx11::basic_ostringstream<", "std::__cxx11::basic_stringstream<",
    "std::exception::", "std::runtime_error::", "std::logic_error::", "std::domain_error::", "std::invalid_argument::",
    "std::length_error::", "std::out_of_range::", "std::range_error::", "std::overflow_error::", "std::underflow_error::",
    "std::chrono::_V2::", "std::__detail::_Prime_rehash_policy::",
};
// clang-format on

// clang-format off
constexpr StringLiteral openmp_bookkeeping[] = {
    "__kmpc_global_thread_num", "__kmpc_push_num_threads", "__kmpc_push_proc_bind", "__kmpc_serialized_parallel",
    "__kmpc_end_serialized_parallel", "__kmpc_for_static_", "__kmpc_dispatch_", "__kmpc_single", "__kmpc_end_single",
    "__kmpc_master", "__kmpc_end_master", "__kmpc_masked", "__kmpc_end_masked", "omp_get_", "omp_in_parallel",
    "omp_set_num_threads", "omp_set_dynamic", "omp_set_schedule", "omp_set_max_active_levels", "omp_init_", "omp_destroy_",
};
constexpr StringLiteral repeatable[] = {
    "__kmpc_global_thread_num", "__kmpc_push_", "__kmpc_for_static_", "__kmpc_single", "__kmpc_end_single", "__kmpc_master",
    "__kmpc_end_master", "__kmpc_masked", "__kmpc_end_masked", "__kmpc_barrier", "omp_get_thread_num", "omp_get_num_threads",
};
constexpr StringLiteral acquirers[] = {"__kmpc_critical", "__kmpc_critical_with_hint", "__kmpc_ordered", "omp_set_lock",
                                       "omp_test_lock", "omp_set_nest_lock", "omp_test_nest_lock", "pthread_mutex_lock"};
constexpr StringLiteral releasers[] = {"__kmpc_end_critical", "__kmpc_end_ordered", "omp_unset_lock", "omp_unset_nest_lock",
                                       "pthread_mutex_unlock"};
// clang-format on

constexpr StringLiteral sinks[] = {"printf", "__printf_chk", "memcmp", "bcmp", "std::_Hash_bytes"};
// clang-format off
constexpr StringLiteral parsers[] = {
    "atof", "strtod", "strtof", "strtold", "sscanf", "__isoc99_sscanf", "__isoc23_sscanf", "fscanf", "__isoc99_fscanf",
    "__isoc23_fscanf", "fread", "std::from_chars", "std::istream::", "std::basic_istream<",
};
// clang-format on
constexpr StringLiteral standard_streams[] = {"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog", "stdout", "stderr"};
constexpr StringLiteral stream_parameters[] = {"(std::basic_ostream<", "(std::ostream&"};

bool is_listed(ArrayRef<StringLiteral> table, StringRef name) {
  return any_of(table, [&](StringRef entry) {
    return entry.ends_with("<") || entry.ends_with("::") || entry.ends_with("_") ? name.starts_with(entry)
                                                                                 : name == entry;
  });
}

/// The other rows of elementals.hpp are the plugin's own or a device's, so a user's function may have their names.
bool is_in_c_library(StringRef row) {
  return !is_contained({"carry", "masked", "powi", "scale"}, row) && !row.starts_with("nv");
}

bool is_text(const Demangled& function) {
  const bool inserts = StringRef(function.name).starts_with("std::") && any_of(stream_parameters, [&](StringRef first) {
                         return StringRef(function.parameters).starts_with(first);
                       });
  return inserts || is_listed(text_functions, function.name);
}

std::optional<Sync> sync_of(StringRef name) {
  if (name == "__kmpc_barrier") return Sync::barrier;
  if (is_listed(acquirers, name)) return Sync::acquires;
  if (is_listed(releasers, name)) return Sync::releases;
  if (is_listed(openmp_bookkeeping, name)) return Sync::none;
  return name.starts_with("__kmpc_") || name.starts_with("__tgt_") ? std::optional(Sync::unsupported) : std::nullopt;
}

/// The processor's rounding, comparisons and conversions to integers.
bool is_step_function(StringRef name, const Function& intrinsic) {
  if (!name.starts_with("x86.") || !intrinsic.doesNotAccessMemory()) return false;
  const bool is_partial = name.ends_with(".ss") || name.ends_with(".sd");  // it passes on the other lanes
  const auto is_part = [&](StringRef part) { return name.contains(part); };
  if (any_of(ArrayRef<StringRef>{".round.", ".rndscale.", ".cmp."}, is_part)) return !is_partial;
  return intrinsic.getReturnType()->isIntOrIntVectorTy() &&
         any_of(ArrayRef<StringRef>{".cvt", ".vcvt", "comi", ".movmsk.", ".vtest"}, is_part) && !is_part("2ph");
}

/// Placement new and a program's own overloads are ordinary functions.
bool is_standard_operator(const Demangled& function) {
  if (!StringRef(function.name).starts_with("operator")) return true;
  SmallVector<StringRef> parameters;
  StringRef(function.parameters).drop_front().drop_back().split(parameters, ", ");
  return all_of(drop_begin(parameters), [](StringRef type) {
    return is_contained({"unsigned long", "std::align_val_t", "std::nothrow_t const&"}, type);
  });
}

/// Assembly with no instruction is a barrier for the optimiser. prepare has forwarded its tied operands.
bool is_empty_assembly(const CallBase& call) {
  SmallVector<StringRef> lines;
  StringRef(cast<InlineAsm>(call.getCalledOperand())->getAsmString()).split(lines, '\n');
  return all_of(lines, [](StringRef line) { return line.trim().empty() || line.trim().starts_with("#"); });
}

bool is_pure(const Function& function) {
  return !function.isDeclaration() && !function.isInterposable() &&
         all_of(instructions(function), [](const Instruction& instruction) {
           return isa_and_nonnull<AllocaInst>(getLoadStorePointerOperand(&instruction)) ||
                  instruction.isLifetimeStartOrEnd() || !instruction.mayReadOrWriteMemory();
         });
}

}  // namespace

Demangled demangled(StringRef symbol) {
  const std::string terminated = symbol.str();
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(terminated.c_str()) || !demangler.isFunction()) return {terminated, ""};
  const auto take = [](char* text) {
    const std::unique_ptr<char, decltype(&std::free)> owner(text, &std::free);
    return std::string(text ? text : "");
  };
  const std::string context = take(demangler.getFunctionDeclContextName(nullptr, nullptr));
  return {(context.empty() ? "" : context + "::") + take(demangler.getFunctionBaseName(nullptr, nullptr)),
          take(demangler.getFunctionParameters(nullptr, nullptr))};
}

bool starts_with_any(StringRef name, ArrayRef<StringLiteral> starts) {
  return any_of(starts, [&](StringRef start) { return name.starts_with(start); });
}

Family family_of(const Value& callee) {
  const StringRef symbol = callee.getName();
  if (symbol == generated_marker || symbol.starts_with("_ZN3ebb6detail")) return Family::ebb;
  if (symbol.starts_with("__kmpc_")) return Family::openmp;
  if (symbol.starts_with("MPI_") || symbol.starts_with("PMPI_")) return Family::mpi;
  if (symbol.starts_with("cuda")) return Family::cuda;
  if (symbol.starts_with("__nv_")) return Family::libdevice;
  return symbol.starts_with("_ZNSt6thread") || symbol == "pthread_create" ? Family::threads : Family::other;
}

bool is_standard_stream(const Value& global) { return is_contained(standard_streams, global.getName()); }

bool sets_openmp(const CallBase& call) { return call.getCalledOperand()->getName().starts_with("omp_set_"); }

Function* usable_size_of(const CallBase& call) {
  const bool is_of_cpp = call.getCalledFunction()->getName().starts_with("_Z");
  return is_of_cpp ? nullptr : call.getModule()->getFunction("malloc_usable_size");
}

const Partials* Library::elemental(StringRef name) const {
  const auto found = program_.elementals.find(name);
  return found == program_.elementals.end() ? nullptr : &found->second;
}

const Interface* Library::interface_at(Attribute index) const {
  std::size_t number = 0;
  return index.getValueAsString().getAsInteger(10, number) ? nullptr : &program_.interfaces[number];
}

const Layout* Library::buffer_layout(const CallBase& call, unsigned index) const {
  std::size_t number = 0;
  const StringRef text = call.getAttributes().getParamAttr(index, buffer_attribute).getValueAsString();
  return text.getAsInteger(10, number) ? nullptr : program_.buffer_layouts[number];
}

Function* Library::replacement(const CallBase& call) const {
  Function* found =
      call.getCalledFunction() ? support(("replace_" + call.getCalledFunction()->getName()).str()) : nullptr;
  return found && found->getFunctionType() == call.getFunctionType() ? found : nullptr;
}

Callee Library::describe(const CallBase& call) const {
  if (call.isInlineAsm()) return {is_empty_assembly(call) ? Role::inert : Role::opaque};
  const Function* function = call.getCalledFunction();
  if (!function) return {interface(call) && interface(call)->is_constant ? Role::constant : Role::opaque};
  const auto [entry, is_new] = known_.try_emplace(function->getName());
  if (is_new) entry->second = function->isIntrinsic() ? describe_intrinsic(*function) : describe(*function);
  return entry->second;
}

Callee Library::describe(const Function& function) const {
  if (function.hasFnAttribute(constant_attribute)) return {.role = Role::constant, .is_pure = is_pure(function)};
  if (const Interface* called = adapted(function)) return {.role = Role::foreign, .interface = called};
  if (const StringRef row = function.getFnAttribute(elemental_attribute).getValueAsString(); !row.empty())
    return {.role = Role::elemental, .partials = elemental(row), .is_masked = row == "masked"};
  if (const auto callee = describe_cuda(function, *this)) return *callee;
  if (operation_named(function.getName()) == Operation::scale) return {Role::elemental, elemental("scale")};
  const Demangled known = demangled(function.getName());
  const StringRef name = known.name;
  if (const auto callee = describe_nested(name)) return *callee;
  if (known.parameters.empty() && function.isDeclaration()) {
    StringRef stem = name;
    stem.consume_back("_r");  // lgamma_r
    if (!elemental(stem) && (stem.ends_with("f") || stem.ends_with("l"))) stem = stem.drop_back();
    const Partials* partials = elemental(stem);
    if (partials && is_in_c_library(stem)) return {Role::elemental, partials};
    if (const MessageCall* message = find_message_call(name)) return {.role = Role::message, .message = message};
    if (is_mpi_bookkeeping(name)) return {.role = Role::text, .is_sink = true};
    if (const auto sync = sync_of(name))
      return {.role = Role::text,
              .is_sink = true,
              .is_repeatable = is_listed(repeatable, name),
              .is_for_next_fork = name.starts_with("__kmpc_push_"),
              .sync = *sync};
  }
  // A C++ function that shares a C function's name is the user's own.
  if (known.parameters.empty() || name.contains("::") || name.starts_with("operator")) {
    if (is_listed(allocators, name) && is_standard_operator(known)) return {Role::allocate};
    if (is_listed(aligned_allocators, name)) return {Role::allocate, nullptr, 1};
    if (name == "calloc") return {Role::allocate, nullptr, 0, true};
    if (is_listed(deallocators, name) && is_standard_operator(known)) return {Role::deallocate};
    if (const auto callee = describe_kokkos(name, function.isDeclaration())) return *callee;
    if (is_listed(exception_functions, name)) return {Role::exception};
    if (is_text(known)) return {.role = Role::text, .is_sink = is_listed(sinks, name)};
    if (is_listed(parsers, name) && function.isDeclaration()) return {.parses = true};
    // A tree's node has its colour and then three links; a list's starts with two.
    if (is_listed(tree_readers, name) || is_listed(tree_writers, name))
      return {.role = Role::relink, .links = Offsets::range(8, 24, 8), .writes_links = is_listed(tree_writers, name)};
    if (is_listed(list_writers, name) && function.isDeclaration())
      return {.role = Role::relink, .links = Offsets::range(0, 8, 8), .writes_links = true};
  }
  // A function may be variadic only to lose in overload resolution.
  const bool reads_list = function.isVarArg() && any_of(instructions(function), IsaPred<VAStartInst>);
  const bool has_body = !function.isDeclaration() && !function.isInterposable() && !reads_list;
  return {has_body ? Role::body : Role::opaque};
}

Callee Library::describe_intrinsic(const Function& function) const {
  switch (function.getIntrinsicID()) {
    case Intrinsic::memcpy:
    case Intrinsic::memcpy_inline:
    case Intrinsic::memmove:
      return {Role::copy};
    case Intrinsic::memset:
    case Intrinsic::memset_inline:
      return {Role::fill};
    case Intrinsic::threadlocal_address:
    case Intrinsic::launder_invariant_group:
    case Intrinsic::strip_invariant_group:
    case Intrinsic::ptr_annotation:
    case Intrinsic::arithmetic_fence:
    case Intrinsic::canonicalize:
      return {Role::identity};
    case Intrinsic::assume:
    case Intrinsic::experimental_noalias_scope_decl:
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat:
    case Intrinsic::invariant_end:
    case Intrinsic::invariant_start:
    case Intrinsic::is_constant:
    case Intrinsic::is_fpclass:
    case Intrinsic::lifetime_end:
    case Intrinsic::lifetime_start:
    case Intrinsic::objectsize:
    case Intrinsic::prefetch:
    case Intrinsic::stackrestore:
    case Intrinsic::stacksave:
    case Intrinsic::trap:
    case Intrinsic::var_annotation:
      return {Role::inert};
    default:
      break;
  }
  const StringRef name = Intrinsic::getBaseName(function.getIntrinsicID()).drop_front(StringRef("llvm.").size());
  if (name == "fake.use" || is_step_function(name, function)) return {Role::inert};
  if (const auto callee = describe_cuda(function, *this)) return *callee;
  const Partials* partials = elemental(StringSwitch<StringRef>(name)
                                           .Cases({"maxnum", "maximum", "maximumnum"}, "fmax")
                                           .Cases({"minnum", "minimum", "minimumnum"}, "fmin")
                                           .Case("fmuladd", "fma")
                                           .Default(name));
  return {partials ? Role::elemental : Role::opaque, partials};
}

}  // namespace ebb::compiler
