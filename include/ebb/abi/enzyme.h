/* The tape that __enzyme_augmentfwd makes and __enzyme_reverse takes. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct EbbDetailTape {
  /* Room for the adjoint of each argument that is a number, and then for that of the result. */
  long double numbers[61];
};

struct EbbDetailTape* ebb_detail_new_tape(void);

/* The tape takes over a detail::HeldRecording, and notes the function and the shadows to which that is bound. */
void ebb_detail_fill_tape(struct EbbDetailTape* tape, void* recording, const void* const* bound, size_t count);

/* Fails unless the tape is bound to the same, and then zeroes its numbers. */
void ebb_detail_check_tape(struct EbbDetailTape* tape, const void* const* bound, size_t count, const char* file,
                           int line);

void ebb_detail_sweep_tape(struct EbbDetailTape* tape);
void ebb_detail_free_tape(struct EbbDetailTape* tape);

#ifdef __cplusplus
}
#endif
