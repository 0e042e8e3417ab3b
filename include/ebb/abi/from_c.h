/* How the body that Ebb gives to a derivative in a C file calls the runtime. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct EbbDetailArgument {
  void* address;
  void* shadow; /* The user's tangent or adjoint, or null. */
  int is_pointer;
  size_t bytes;       /* The size of the numbers that a pointer surely leads to, or the size of the result. */
  int shares_numbers; /* A member of the shadow points to the same numbers as that of the argument. */
};

/* Checks the arguments, and calls `run` with the derivative, all its parameters, and room for the result. The four
 * parameters after `run` are the detail::Part of those names. The result follows the `count` arguments. Returns zero
 * after an error. */
int ebb_detail_call(void (*run)(void* entry, void* const* parameters, void* result), void* entry, void* written,
                    void* paired, void* place, int is_forward, int has_tangent, size_t count,
                    const struct EbbDetailArgument* arguments);

/* Does the same for the first half of a void function's split mode. Returns a detail::HeldRecording, or null after an
 * error. */
void* ebb_detail_record(void (*run)(void* entry, void* const* parameters, void* result), void* entry, void* written,
                        void* paired, void* place, void* propagate, size_t count,
                        const struct EbbDetailArgument* arguments);

#ifdef __cplusplus
}
#endif
