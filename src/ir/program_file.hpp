// A Program as a file, which is the bitcode of its module with the rest in the named metadata `ebb.program`.
//
// The first operand of that metadata is the format's version. Each struct is a tuple of its members, each layout is an
// index into the list of layouts, and each LLVM type is a poison value of that type. Spellings are not saved.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBufferRef.h>

#include "ir/program.hpp"

namespace ebb::compiler {

inline constexpr std::int64_t program_file_version = 1;

/// The program must be as the frontend made it. Writing leaves it unchanged.
void write_program(Program& program, llvm::raw_ostream& stream);

/// A file that is damaged, or of another version, gives an error.
llvm::Expected<Program> read_program(llvm::MemoryBufferRef file, llvm::LLVMContext& context);

/// Reads all but the functions' bodies, which stay in the file until they are materialised.
llvm::Expected<Program> open_program(llvm::MemoryBufferRef file, llvm::LLVMContext& context);

}  // namespace ebb::compiler
