// Describes separately differentiated calls, which identifiers call *foreign*. The derivative of such a call is not
// generated with its caller's: it is exported, or given by a rule.
#pragma once

#include <ebb/abi/exports.hpp>

namespace ebb::detail {

/// A pointer inside an argument, or inside the first element of an array.
struct InnerPointer {
  std::size_t argument;
  std::size_t offset;
};

/// What the plugin found out about one separately differentiated call. Arguments are counted as in Export.
struct ForeignCall {
  const char* place;
  const char* name;  ///< The callee's name, which is empty for a call through a pointer.
  void* (*plain)(const void* target, void* const* arguments);
  /// The adaptor of a rule, or null.
  void* (*rule)(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows);
  ArgumentSet active;     ///< The arguments that may have derivatives.
  ArgumentSet looked_up;  ///< The arguments that may have derivatives even where their shadows are null.
  ArgumentSet outside;    ///< The arguments that may lead to memory that is older than the request's call.
  ArgumentSet writable;   ///< The arguments that the callee may write, not counting the result.
  std::uint8_t argument_count;
  Mode mode;            ///< The mode of the export that the call needs.
  std::uint8_t traces;  ///< The Trace flags that the caller sets.
  bool is_destructor;
  bool gives_back;  ///< Set if the callee can return or write a number.
  bool is_caught;   ///< Set if the differentiated code may go on after an exception from the callee.
  /// The plain function could overwrite a pointer, and leave the old pointer's shadow in place. `reshapes` says that
  /// this is always possible, and `reshapes_if_present` that it is possible where one of those arguments has a shadow.
  bool reshapes;
  ArgumentSet reshapes_if_present;
  /// The pointers that may lead to derivatives even where their shadows are null. Only a rule's adaptor may read these
  /// two fields, since the calls in a library of an earlier release lack them.
  const InnerPointer* looked_up_inside;
  std::size_t looked_up_inside_count;
};

/// The primal half of a separately differentiated call returns this, unless there is nothing to propagate.
struct Pullback {
  void (*propagate)(void* frame, Arena& arena);
  void* frame;
};

}  // namespace ebb::detail
