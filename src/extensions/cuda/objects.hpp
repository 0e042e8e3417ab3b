// Finds the variables that an address of generated device code may lie in, where no points-to analysis is at hand.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>

#include "ir/devices.hpp"

namespace ebb::compiler {

using UnderlyingObjects = llvm::SmallSetVector<const llvm::Value*, 4>;

inline UnderlyingObjects objects_at(const llvm::Value* address) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(address, objects, nullptr, 0);
  return {objects.begin(), objects.end()};
}

inline bool is_in_shared_memory(const llvm::Value* object) {
  return object->getType()->getPointerAddressSpace() == shared_space;
}

}  // namespace ebb::compiler
