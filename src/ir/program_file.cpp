#include "ir/program_file.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral program_metadata = "ebb.program";

// The encoder and the decoder both use these lists, so a new member is added in one place. Adding one needs a new
// version of the format.

auto members(Place& place) { return std::tie(place.file, place.line, place.column); }

auto members(Layout::Member& member) {
  return std::tie(member.offsets, member.kind, member.pointee, member.is_read_only);
}

auto members(Layout& layout) {
  return std::tie(layout.name, layout.is_head, layout.members, layout.tags, layout.bytes, layout.size, layout.is_record,
                  layout.is_open, layout.has_integers, layout.has_union, layout.has_destructor, layout.has_nodes,
                  layout.reaches_numbers, layout.reaches_bytes, layout.is_regular);
}

auto members(Interface::Parameter& parameter) {
  return std::tie(parameter.name, parameter.layout, parameter.writes, parameter.is_array, parameter.image,
                  parameter.pieces, parameter.first_piece, parameter.image_offset, parameter.size, parameter.alignment);
}

auto members(Interface& interface) {
  return std::tie(interface.name, interface.parameters, interface.has_result, interface.type, interface.families,
                  interface.place, interface.is_destructor, interface.is_constant, interface.object_offset,
                  interface.is_marked, interface.is_marked_twice, interface.rules);
}

auto members(Request::Argument& argument) {
  return std::tie(argument.name, argument.layout, argument.offset, argument.is_pointer, argument.is_read_only,
                  argument.is_result);
}

/// Only the pipeline's own copies of a request set the other members.
auto members(Request& request) {
  return std::tie(request.thunk, request.mode, request.named, request.function_name, request.place, request.callable,
                  request.arguments, request.exported, request.is_required, request.runs_on, request.carried,
                  request.width);
}

auto members(Program& program) {
  return std::tie(program.layouts, program.unknown_layout, program.global_layouts, program.buffer_layouts,
                  program.requests, program.interfaces, program.targets, program.users_files, program.passes_messages,
                  program.is_relocatable, program.elementals, program.support);
}

template <class T>
concept Record = requires(T& value) { members(value); };

template <class T>
concept Integer = std::is_integral_v<T> || std::is_enum_v<T>;

/// This covers tuples, pairs and arrays.
template <class T>
concept Tuple = requires { std::tuple_size<T>::value; };

template <class T>
concept Sequence = requires(T& value) { value.emplace_back(); };

class Encoder {
 public:
  explicit Encoder(const Program& program) : context_(program.module->getContext()) {
    for (const auto [index, layout] : enumerate(program.layouts)) indices_[&layout] = index;
  }

  Metadata* encode(Integer auto number) {
    return ConstantAsMetadata::get(
        ConstantInt::getSigned(Type::getInt64Ty(context_), static_cast<std::int64_t>(number)));
  }
  Metadata* encode(const std::string& text) { return MDString::get(context_, text); }
  Metadata* encode(const Offsets& offsets) {
    return encode(std::tuple(offsets.first(), offsets.last(), offsets.step(), offsets.period()));
  }
  Metadata* encode(const std::optional<std::int64_t>& number) { return number ? encode(*number) : nullptr; }
  Metadata* encode(const Layout* layout) { return layout ? encode(indices_.at(layout)) : nullptr; }
  static Metadata* encode(const GlobalValue* symbol) {
    return symbol ? ConstantAsMetadata::get(const_cast<GlobalValue*>(symbol)) : nullptr;
  }
  static Metadata* encode(Type* type) {
    return type && !type->isVoidTy() ? ConstantAsMetadata::get(PoisonValue::get(type)) : nullptr;
  }
  Metadata* encode(FunctionType* type) {
    return type ? encode(std::tuple(type->getReturnType(), type->params().vec(), type->isVarArg())) : nullptr;
  }
  Metadata* encode(const StringSet<>& set) {
    return encode(to_vector_of<std::string>(map_range(set.keys(), std::mem_fn(&StringRef::str))));
  }

  template <class T>
  Metadata* encode(const StringMap<T>& map) {
    std::vector<std::pair<std::string, T>> entries;
    for (const auto& entry : map) entries.emplace_back(entry.first(), entry.second);
    return encode(entries);
  }

  /// The entries are sorted by name, so that the same source always gives the same bytes.
  template <class Key, class T>
  Metadata* encode(const DenseMap<Key, T>& map) {
    std::vector<std::pair<Key, T>> entries(map.begin(), map.end());
    sort(entries, [](const auto& a, const auto& b) { return a.first->getName() < b.first->getName(); });
    return encode(entries);
  }

  template <Record T>
  Metadata* encode(const T& record) {
    return encode(members(const_cast<T&>(record)));
  }

  Metadata* encode(const Tuple auto& tuple) {
    return std::apply([this](const auto&... parts) { return MDTuple::get(context_, {this->encode(parts)...}); }, tuple);
  }

  template <Sequence T>
    requires(!std::is_same_v<T, std::string>)
  Metadata* encode(const T& sequence) {
    SmallVector<Metadata*> parts;
    for (const auto& element : sequence) parts.push_back(encode(element));
    return MDTuple::get(context_, parts);
  }

 private:
  LLVMContext& context_;
  DenseMap<const Layout*, std::size_t> indices_;
};

/// After a mismatch the decoder sets `has_failed`, and goes on with default values.
class Decoder {
 public:
  explicit Decoder(Program& program) : program_(program) {}

  template <Integer T>
  void decode(Metadata* node, T& number) {
    if (const auto* constant = expect(mdconst::dyn_extract_or_null<ConstantInt>(node)))
      number = static_cast<T>(constant->getSExtValue());
  }

  void decode(Metadata* node, std::string& text) {
    if (const auto* string = expect(dyn_cast_or_null<MDString>(node))) text = string->getString();
  }

  void decode(Metadata* node, Offsets& offsets) {
    offsets = std::make_from_tuple<Offsets>(decoded<std::array<std::int64_t, 4>>(node));
  }

  void decode(Metadata* node, std::optional<std::int64_t>& number) {
    number = node ? std::optional(decoded<std::int64_t>(node)) : std::nullopt;
  }

  /// Layouts point to each other, so all of them exist before the first is read.
  void decode(Metadata* node, std::deque<Layout>& layouts) {
    const auto* tuple = expect(dyn_cast_or_null<MDTuple>(node));
    layouts.resize(tuple ? tuple->getNumOperands() : 0);
    for (const auto [index, layout] : enumerate(layouts)) decode(tuple->getOperand(index), layout);
  }

  void decode(Metadata* node, const Layout*& layout) {
    const std::size_t index = node ? decoded<std::size_t>(node) : 0;
    layout = node ? expect(index < program_.layouts.size() ? &program_.layouts[index] : nullptr) : nullptr;
  }

  template <std::derived_from<GlobalValue> T>
  void decode(Metadata* node, T*& symbol) {
    symbol = node ? expect(mdconst::dyn_extract<std::remove_const_t<T>>(node)) : nullptr;
  }

  void decode(Metadata* node, Type*& type) {
    const auto* value = node ? expect(mdconst::dyn_extract<PoisonValue>(node)) : nullptr;
    type = value ? value->getType() : nullptr;
  }

  void decode(Metadata* node, FunctionType*& type) {
    if (!node) return;
    const auto [result, parameters, is_variadic] = decoded<std::tuple<Type*, std::vector<Type*>, bool>>(node);
    has_failed |= is_contained(parameters, nullptr);
    if (!has_failed)
      type =
          FunctionType::get(result ? result : Type::getVoidTy(program_.module->getContext()), parameters, is_variadic);
  }

  void decode(Metadata* node, StringSet<>& set) {
    for (const std::string& key : decoded<std::vector<std::string>>(node)) set.insert(key);
  }

  template <class T>
  void decode(Metadata* node, StringMap<T>& map) {
    for (const auto& [key, value] : decoded<std::vector<std::pair<std::string, T>>>(node)) map[key] = value;
  }

  template <class Key, class T>
  void decode(Metadata* node, DenseMap<Key, T>& map) {
    for (const auto& [key, value] : decoded<std::vector<std::pair<Key, T>>>(node)) map[key] = value;
  }

  void decode(Metadata* node, Record auto& record) {
    auto all = members(record);
    decode(node, all);
  }

  template <Tuple T>
  void decode(Metadata* node, T& tuple) {
    const auto* parts = dyn_cast_or_null<MDTuple>(node);
    if (!expect(parts && parts->getNumOperands() == std::tuple_size_v<T> ? parts : nullptr)) return;
    unsigned next = 0;
    std::apply([&](auto&... part) { (this->decode(parts->getOperand(next++), part), ...); }, tuple);
  }

  void decode(Metadata* node, Sequence auto& sequence) {
    if (const auto* parts = expect(dyn_cast_or_null<MDTuple>(node)))
      for (const MDOperand& part : parts->operands()) decode(part, sequence.emplace_back());
  }

  bool has_failed = false;

 private:
  template <class T>
  T decoded(Metadata* node) {
    T value{};
    decode(node, value);
    return value;
  }

  template <class T>
  T* expect(T* found) {
    has_failed |= !found;
    return found;
  }

  Program& program_;
};

}  // namespace

void write_program(Program& program, raw_ostream& stream) {
  Encoder encoder(program);
  NamedMDNode* node = program.module->getOrInsertNamedMetadata(program_metadata);
  node->addOperand(cast<MDNode>(encoder.encode(std::tuple(program_file_version, members(program)))));
  WriteBitcodeToFile(*program.module, stream, /*ShouldPreserveUseListOrder=*/true);
  node->eraseFromParent();
}

Expected<Program> read_program(MemoryBufferRef file, LLVMContext& context) {
  Expected<Program> program = open_program(file, context);
  if (llvm::Error error = program ? program->module->materializeAll() : llvm::Error::success()) return error;
  return program;
}

Expected<Program> open_program(MemoryBufferRef file, LLVMContext& context) {
  auto module = getLazyBitcodeModule(file, context);
  if (!module) return module.takeError();
  Program program;
  program.module = std::move(*module);
  NamedMDNode* node = program.module->getNamedMetadata(program_metadata);
  if (!node || node->getNumOperands() != 1 || node->getOperand(0)->getNumOperands() == 0)
    return createStringError("it is LLVM bitcode, but not a program that Ebb saved");
  Decoder decoder(program);
  std::int64_t version = 0;
  decoder.decode(node->getOperand(0)->getOperand(0), version);
  if (version != program_file_version)
    return createStringError("its format has version " + Twine(version) + ", and this Ebb reads version " +
                             Twine(program_file_version));
  auto all = members(program);
  auto contents = std::tie(version, all);
  decoder.decode(node->getOperand(0), contents);
  if (decoder.has_failed) return createStringError("it is damaged");
  node->eraseFromParent();
  return {std::move(program)};
}

}  // namespace ebb::compiler
