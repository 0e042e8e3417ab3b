// The recording of a void function in split mode, on the heap, where a declaration of <ebb/ebb.h> leaves it.
#pragma once

#include <utility>

namespace ebb::detail {

class HeldRecording {
 public:
  HeldRecording() = default;
  HeldRecording(const HeldRecording&) = delete;
  HeldRecording& operator=(const HeldRecording&) = delete;
  virtual ~HeldRecording() = default;

  virtual void propagate() = 0;
};

template <class Context>
HeldRecording* hold(Context context) {
  struct Held : HeldRecording {
    explicit Held(Context&& from) : context(std::move(from)) {}
    void propagate() override { context.propagate(); }

    Context context;
  };
  return new Held(std::move(context));
}

}  // namespace ebb::detail
