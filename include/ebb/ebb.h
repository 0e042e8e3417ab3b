/* Ebb: automatic differentiation for C. Compile with ebbcc. This header also works in C++, under ebb++.
 *
 *   double f(const double* x, int n);
 *   double f_gradient(const double* x, int n, double* dx, int* dn) EBB_GRADIENT(f);
 *   double f_jvp(const double* x, int n, const double* tx, const int* tn, double* tangent) EBB_JVP(f);
 *
 * A derivative takes the function's arguments and then one pointer for each of them, which may be null. */
#pragma once

#include <stddef.h>

#if __has_attribute(ebb_plugin)
#define EBB_DETAIL_DECLARED(kind, ...)                           \
  __attribute__((annotate("ebb::declared_" kind, __VA_ARGS__))); \
  _Pragma("ebb declared") struct EbbDetailUnused
#define EBB_DETAIL_REQUESTED EBB_DETAIL_DECLARED
#else
#define EBB_DETAIL_DECLARED(kind, function)
#if defined(__clang_analyzer__) || defined(EBB_EXPECTS_PLUGIN)
#define EBB_DETAIL_REQUESTED(kind, function)
#else
#define EBB_DETAIL_REQUESTED(kind, function) \
  _Pragma(                                   \
      "GCC error \"the Ebb plugin is not loaded: compile with ebbcc or ebb++, or link the CMake target to Ebb::Ebb\"")
#endif
#endif

/* The declared function returns the value of `function`, and adds its gradient to the adjoints. */
#define EBB_GRADIENT(function) EBB_DETAIL_REQUESTED("gradient", function)

/* The declared function returns the value of `function`, and stores its directional derivative through one more
 * pointer. A void function has no such pointer. */
#define EBB_JVP(function) EBB_DETAIL_REQUESTED("jvp", function)

/* You define the declared function, with the parameters of EBB_JVP. Ebb calls it in place of its own derivative. */
#define EBB_JVP_RULE(function) EBB_DETAIL_DECLARED("jvp_rule", function)

/* You define the declared function, and the reverse sweep calls it. It takes the parameters of EBB_GRADIENT and then
 * the adjoint of the result, if there is a result. It adds to the adjoints, and returns nothing. Its arrays are copies
 * from before the call. */
#define EBB_PULLBACK_RULE(function) EBB_DETAIL_DECLARED("pullback_rule", function)

/* You define the declared function, for the rules that follow it. It takes the arguments of `function` and a `size_t*`,
 * and stores the length of each array there, at the position of its argument. */
#define EBB_EXTENTS(function) EBB_DETAIL_DECLARED("extents", function)

#ifdef __cplusplus
extern "C++" {
#include <ebb/constant.hpp>
#include <ebb/detail/rules/functions.hpp>
#include <ebb/forward.hpp>
#include <ebb/gradient.hpp>
#include <ebb/rule.hpp>
}
#else
#if __has_attribute(ebb_plugin)
#define EBB_DETAIL_MARK(name) __attribute__((annotate("ebb::" #name)))
#else
#define EBB_DETAIL_MARK(name)
#endif

/* These marks mean what they do in <ebb/constant.hpp> and <ebb/differentiable.hpp>. */
#define EBB_CONSTANT EBB_DETAIL_MARK(constant)
#define EBB_FORWARD_DIFFERENTIABLE EBB_DETAIL_MARK(forward)
#define EBB_REVERSE_DIFFERENTIABLE EBB_DETAIL_MARK(reverse)
#define EBB_DIFFERENTIABLE EBB_FORWARD_DIFFERENTIABLE EBB_REVERSE_DIFFERENTIABLE
#define EBB_TWICE_DIFFERENTIABLE EBB_DIFFERENTIABLE EBB_DETAIL_MARK(twice)

/* See abi/plugin.hpp. */
void* ebb_generated(const void* thunk, unsigned char mode, unsigned long long named, unsigned char part,
                    unsigned char runs_on, unsigned char carried, unsigned lanes);
#endif

#include <ebb/abi/from_c.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns `x`, with no derivative. */
EBB_CONSTANT static __inline__ double ebb_constant(double x) { return x; }

/* Sets what a derivative in a C file does on an error, for all threads. If the handler returns, so does the derivative,
 * with NaN as its value. A null handler restores the default, which prints the message and aborts. */
void ebb_on_error(void (*handler)(const char* message));

/* Sets the calling thread's budget for the tape of one derivative call, in bytes, and returns the previous budget. */
size_t ebb_memory_limit(size_t bytes);

#ifdef __cplusplus
}
#endif
