#pragma once

/// OpenMP's library does not free all that it keeps for threads that have ended.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::used]] inline const char* __lsan_default_suppressions() { return "leak:libomp.so"; }
