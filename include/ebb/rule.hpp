// Custom rules: derivatives that replace the ones Ebb would generate.
#pragma once

#include <ebb/detail/rules/adaptor.hpp>
#include <ebb/differentiable.hpp>

/// `EBB_RULE(function, Rule);` attaches a class with any of these static functions, which may be overloaded
/// or templates. `function` is a name, qualified as needed, without template arguments.
///
///   jvp(arguments..., tangents...)      returns {value, tangent}, or nothing for void
///   primal(arguments..., adjoints...)   returns {value, closure(seed)}, or for void a closure()
///   extents(arguments...)               returns, for each argument, how many numbers it points to
#define EBB_RULE(function, ...) static_assert(::ebb::detail::attach<__VA_ARGS__>(#function))
