// How the user's types, parameters and globals are written in C++. Only derivatives that become text need this.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/GlobalValue.h>

#include <deque>
#include <string>
#include <vector>

namespace ebb::compiler {

struct Shape;

struct Qualified {
  const Shape* shape = nullptr;
  bool is_const = false;
};

/// A type, with those of its parts that code outside it may name.
struct Shape {
  enum class Form : std::uint8_t {
    number,
    signed_integer,
    unsigned_integer,
    enumeration,
    pointer,
    record,
    array,
    vector
  };

  struct Member {
    std::string name;
    std::int64_t offset;
    Qualified type;
  };

  Form form = Form::record;
  std::string name;  ///< The name is empty if a `*` cannot follow it.
  std::int64_t size = 0;
  llvm::Type* scalar = nullptr;  ///< The IR type, which is null for a record, an array or a vector.
  Qualified element;             ///< The element type of a pointer, an array or a std::vector.
  std::vector<Member> members;
  bool is_trivial = true;
  bool is_matrix = false;  ///< The adjoint must have the same number of rows and columns.
};

/// The text around a declared name. It is empty if the type has no name outside its scope.
struct Declarator {
  std::string before;
  std::string after;
};

struct SpelledParameter {
  Declarator declarator;
  Qualified type;  ///< The type without its reference.
  bool is_by_address = false;
};

struct SpelledRequest {
  SpelledParameter callable;
  std::vector<SpelledParameter> parameters;
  std::vector<SpelledParameter> companions;  ///< The parameters' adjoints or tangents.
  const Shape* result = nullptr;             ///< Null for void.
  bool is_part_of_another = false;  ///< Ebb's headers made the request, as a step towards a matrix or a higher order.
};

struct SpelledGlobal {
  std::string name;
  Qualified type;
};

struct Spellings {
  std::deque<Shape> shapes;
  llvm::DenseMap<const llvm::Type*, const Shape*> classes;
  llvm::DenseMap<const llvm::GlobalValue*, SpelledGlobal> globals;
  llvm::DenseMap<const llvm::GlobalValue*, SpelledRequest> requests;  ///< The key is the request's thunk.
};

}  // namespace ebb::compiler
