// The namespaces of Clad's custom derivatives, and the derivatives of <cmath> that they may call.
#pragma once

#include <clad/Differentiator/CladConfig.h>

#include <cmath>
#include <ebb/detail/clad/built_ins.hpp>
#include <ebb/detail/clad/rules.hpp>
#include <ebb/detail/clad/wrappers.hpp>

/// Holds `f_pushforward`, `f_pullback` and `f_reverse_forw`, in namespaces named like those of `f`.
namespace clad::custom_derivatives {

using namespace ebb::detail::clad_built_ins;

/// This namespace hides ::std from the custom derivatives, so it offers those names too.
namespace std {
using namespace ::std;
using namespace ebb::detail::clad_built_ins;
}  // namespace std

/// Holds the custom derivatives of member functions and constructors, whatever their class.
namespace class_functions {}

}  // namespace clad::custom_derivatives
