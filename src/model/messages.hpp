// Calls that move numbers between the processes of a program, which are its *ranks*.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/IRBuilder.h>
#include <optional>

namespace ebb::compiler {

class Flow;
class Memory;
struct LinearCall;

/// The meaning of one call's parameters, which are given by position.
struct MessageCall {
  struct Buffer {
    unsigned address;
    unsigned datatype;
    std::optional<unsigned> count;  ///< The count is absent if the call touches more than one block of that length.
  };

  std::optional<Buffer> sent;
  std::optional<Buffer> received;
  std::optional<unsigned> operation;  ///< The operation of a reduction.
  llvm::SmallVector<unsigned> read_only;
  bool is_persistent = false;
  bool has_blocks = false;  ///< Some buffer has a block for each rank.
  /// The call starts a persistent request. A call with neither this nor a buffer completes requests.
  bool starts = false;
};

/// A library that passes messages. It has the derivatives of its calls at run time, so the stages only announce them.
class MessagePassing {
 public:
  virtual ~MessagePassing() = default;

  /// Adds what the call does to the points-to analysis. Returns whether it may move floating-point numbers.
  virtual bool transfer(const llvm::CallBase& call, const Flow& flow, Memory& memory) const = 0;

  /// Returns whether the call is known to move the buffer's numbers as raw bytes, as a copy does.
  [[nodiscard]] virtual bool moves_bytes(const llvm::CallBase& call, const MessageCall::Buffer& buffer,
                                         const Flow& flow) const = 0;

  /// Tells the library about the shadows of the call's buffers.
  virtual void linearize(const LinearCall& call) const = 0;

  /// These two functions emit the code before and after the body of a derivative that has messages.
  virtual void enter(llvm::Value& arena, const Flow& flow, llvm::IRBuilderBase& builder) const = 0;
  virtual void leave(llvm::Value& arena, const Flow& flow, llvm::IRBuilderBase& builder) const = 0;
};

}  // namespace ebb::compiler
