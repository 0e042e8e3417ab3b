#include "extensions/libstdcxx/calls.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Gives = CallEffects::Gives;

// clang-format off

/// The program cannot read back what these functions print or compare.
constexpr StringLiteral sinks[] = {
    "std::_Hash_bytes",
};

/// Ebb does not look into these functions, even where a header defines them.
constexpr StringLiteral text_functions[] = {
    "__cxa_guard_", "__cxa_atexit", "__cxa_thread_atexit", "__clang_call_terminate", "std::to_string",
    "std::__cxx11::to_string", "std::endl", "std::flush", "std::ostream::", "std::basic_ostream<",
    "std::basic_ios<", "std::ios_base::", "std::locale::", "std::basic_ofstream<", "std::basic_filebuf<",
    "std::basic_streambuf<", "std::__cxx11::basic_string<", "std::__cxx11::basic_stringbuf<",
    "std::__cxx11::basic_ostringstream<", "std::__cxx11::basic_stringstream<", "std::exception::",
    "std::runtime_error::", "std::logic_error::", "std::domain_error::", "std::invalid_argument::",
    "std::length_error::", "std::out_of_range::", "std::range_error::", "std::overflow_error::",
    "std::underflow_error::", "std::chrono::_V2::",
};

/// These turn numbers into characters or bytes.
constexpr StringLiteral writers[] = {
    "std::to_chars", "std::__ostream_insert", "std::basic_iostream<", "std::iostream::", "std::basic_fstream<",
};

/// These turn characters or bytes into numbers.
constexpr StringLiteral readers[] = {
    "std::from_chars", "std::istream::", "std::basic_istream<",
};

/// These return or store pointers to strings and handles.
constexpr StringLiteral keepers_of_handles[] = {
    "std::getline", "std::ws", "std::basic_ifstream<", "std::__cxx11::basic_istringstream<", "std::__basic_file<",
    "std::ctype<", "std::__cxx11::numpunct<", "std::use_facet",
    "std::random_device::", "std::filesystem::", "std::_V2::",
    "std::system_error::", "std::bad_", "std::type_info::", "std::__throw_", "std::__glibcxx_assert_fail",
    "__cxa_bad_", "__cxa_demangle", "__cxa_throw_bad_array_new_length",
};

/// These write only integers and characters. The numbers that they return depend on no number of the program's.
constexpr StringLiteral counters[] = {
    "std::uncaught_exception", "std::uncaught_exceptions", "std::thread::hardware_concurrency",
    "std::condition_variable::condition_variable", "std::condition_variable::~condition_variable",
    "std::condition_variable::notify_", "__gnu_debug::",
    "std::_Sp_make_shared_tag::", "std::__detail::_Prime_rehash_policy::",
    "std::pmr::memory_resource::~memory_resource",
    "std::pmr::monotonic_buffer_resource::~monotonic_buffer_resource",
    "std::pmr::monotonic_buffer_resource::_M_release_buffers",
};

/// These return memory in which the differentiated function may keep numbers, or an object that allocates such memory.
constexpr StringLiteral givers_of_memory[] = {
    "std::pmr::get_default_resource", "std::pmr::new_delete_resource", "std::pmr::null_memory_resource",
    "std::pmr::monotonic_buffer_resource::_M_new_buffer",
};

// clang-format on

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

constexpr StringLiteral stream_parameters[] = {"(std::basic_ostream<", "(std::ostream&"};

bool inserts(const Demangled& function) {
  return StringRef(function.name).starts_with("std::") && starts_with_any(function.parameters, stream_parameters);
}

/// Only a string's own member functions read its data pointer, and they are all opaque. So the analysis need not know
/// of that pointer, and then cannot confuse it with the pointers beside it.
bool writes_only_strings(StringRef name) {
  return name.starts_with("std::__cxx11::basic_string<") || name.ends_with("::to_string") || name.ends_with("::str");
}

bool extracts(const Demangled& function) {
  return function.name == "std::operator>>" &&
         starts_with_any(function.parameters, {"(std::basic_istream<", "(std::istream&"});
}

/// Returns whether an `operator new` or `operator delete` has a standard signature. Placement new and a program's own
/// overloads are ordinary functions.
bool is_standard_operator(const Demangled& function) {
  SmallVector<StringRef> parameters;
  StringRef(function.parameters).drop_front().drop_back().split(parameters, ", ");
  return all_of(drop_begin(parameters), [](StringRef type) {
    return is_contained({"unsigned long", "std::align_val_t", "std::nothrow_t const&"}, type);
  });
}

std::optional<CallEffects> effects_of(const Symbol& symbol) {
  const StringRef name = symbol.name;
  if (is_listed(sinks, name)) return CallEffects::bookkeeping();
  if (is_listed(text_functions, name) || inserts(symbol)) {
    CallEffects output = CallEffects::output();
    if (inserts(symbol) || writes_only_strings(name)) output.gives = Gives::nothing;
    return output;
  }
  if (!symbol.function.isDeclaration()) return std::nullopt;
  if (is_listed(writers, name)) return CallEffects::output();
  if (is_listed(readers, name) || extracts(symbol)) return CallEffects::input();
  if (is_listed(keepers_of_handles, name)) return CallEffects::bookkeeping();
  if (is_listed(counters, name)) return CallEffects::bookkeeping(Gives::nothing);
  if (is_listed(givers_of_memory, name)) return CallEffects::bookkeeping(Gives::anything);
  if (name != "__dynamic_cast") return std::nullopt;
  CallEffects cast = CallEffects::bookkeeping(Gives::argument);
  cast.writes = CallEffects::Scope::nothing;
  return cast;
}

/// Describes the functions that follow or relink the nodes of trees and lists. A tree's node has its colour and then
/// three links. A list's node starts with two links.
std::optional<Callee> describe_links(const Symbol& symbol) {
  const bool is_of_list = is_listed(list_writers, symbol.name) && symbol.function.isDeclaration();
  const bool writes = is_of_list || is_listed(tree_writers, symbol.name);
  if (!writes && !is_listed(tree_readers, symbol.name)) return std::nullopt;
  return Callee{.role = Role::relink,
                .links = is_of_list ? Offsets::range(0, 8, 8) : Offsets::range(8, 24, 8),
                .writes_links = writes,
                .noun = "a std::map, std::set or std::list"};
}

}  // namespace

std::optional<Callee> describe_libstdcxx(const Symbol& symbol) {
  const StringRef name = symbol.name;
  // A C++ function in the global namespace is the user's own, unless it is an operator.
  if (!symbol.is_c_function() && !name.contains("::") && !name.starts_with("operator")) return std::nullopt;
  if (is_contained({"operator new", "operator new[]"}, name) && is_standard_operator(symbol))
    return Callee{Role::allocate};
  if (is_contained({"operator delete", "operator delete[]"}, name) && is_standard_operator(symbol))
    return Callee{Role::deallocate};
  if (is_listed(exception_functions, name)) return Callee{Role::exception};
  if (const auto effects = effects_of(symbol)) return Callee{.effects = *effects};
  return describe_links(symbol);
}

}  // namespace ebb::compiler
