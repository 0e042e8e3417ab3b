// A foreign call is one whose derivative the caller does not generate: it is exported, or given by a rule.
#pragma once

#include <ebb/detail/exports.hpp>

namespace ebb::detail {

/// What the plugin found out about one foreign call. Arguments are counted as in Export.
struct ForeignCall {
  const char* place;
  const char* name;  ///< Empty for a call through a pointer.
  void* (*plain)(const void* target, void* const* arguments);
  /// The adaptor of a rule, or null.
  void* (*rule)(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows);
  ArgumentSet active;     ///< They may have derivatives.
  ArgumentSet looked_up;  ///< They may have derivatives even where their shadows are null.
  ArgumentSet outside;    ///< They may lead to memory that is older than the request's call.
  ArgumentSet writable;   ///< Not counting the result.
  std::uint8_t argument_count;
  Mode mode;            ///< That of the export which it needs.
  std::uint8_t traces;  ///< Those that the caller leaves.
  bool is_destructor;
  bool gives_back;  ///< It can return or write a number.
  bool is_caught;   ///< The differentiated code may go on after an exception from it.
};

/// What the primal half of a foreign call returns, unless there is nothing to propagate.
struct Pullback {
  void (*propagate)(void* frame, Arena& arena);
  void* frame;
};

}  // namespace ebb::detail
