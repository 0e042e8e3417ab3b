/* What the functions that stand for Enzyme's calls use. The plugin includes this header at the end of the file. */
#pragma once

#include <ebb/abi/enzyme.h>
#include <ebb/ebb.h>

#ifdef __cplusplus
#include <ebb/detail/enzyme/rules.hpp>
#include <ebb/detail/requests/held_recording.hpp>
#include <ebb/split.hpp>
#endif
