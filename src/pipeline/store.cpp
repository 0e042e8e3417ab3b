#include "pipeline/store.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/TimeProfiler.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "ir/call_graph.hpp"
#include "ir/program_file.hpp"
#include "model/symbol.hpp"
#include "pipeline/markers.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether a copy of the symbol would not do in place of the symbol itself.
bool has_identity(const GlobalValue& symbol) {
  if (const auto* function = dyn_cast<Function>(&symbol))
    return function->hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/true);
  const auto* variable = dyn_cast<GlobalVariable>(&symbol);
  return variable && (!variable->isConstant() || !variable->hasGlobalUnnamedAddr());
}

bool is_weak(const GlobalValue& symbol) { return symbol.hasWeakAnyLinkage() || symbol.hasLinkOnceAnyLinkage(); }

/// A global cannot hold the bytes, because LLVM would have its section loaded with the program. The flag R keeps the
/// section under --gc-sections.
std::string assembly_for(const StoredFile& file) {
  std::string text = (".pushsection " + stored_section + ",\"R\",@progbits\n" + file.stamp() + ":\n.ascii \"").str();
  for (const unsigned char byte : write_record(file)) {
    if (isPrint(byte) && byte != '"' && byte != '\\') {
      text += static_cast<char>(byte);
    } else {
      text += {'\\', hexdigit(byte >> 6U), hexdigit((byte >> 3U) & 7U), hexdigit(byte & 7U)};
    }
  }
  return text + "\"\n.popsection";
}

}  // namespace

Store::Store(Program& program, StoredFile file, bool is_for_lto) : file_(std::move(file)), is_for_lto_(is_for_lto) {
  const TimeTraceScope time("Ebb store");
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  write_program(program, stream);
  file_.id = xxh3_64bits(bitcode);
  file_.bitcode_bytes = bitcode.size();
  compressed_bitcode_ = compressed(bitcode);
  file_.has_support = !program.support.empty();
  for (const GlobalValue& symbol : program.module->global_values()) list(symbol, program);
  for (const Function* target : program.targets)
    for (const std::string& family : program.interface_of(*target)->families)
      file_.targets.push_back({family, target->getName().str(), target->hasLocalLinkage()});
  const auto thunks = map_to_vector(program.requests, [](const Request& request) { return request.thunk; });
  for (const Function* function : functions_named_by(thunks))
    if (function->hasLinkOnceODRLinkage()) file_.templates.push_back(function->getName().str());
}

void Store::list(const GlobalValue& symbol, const Program& program) {
  using Strength = StoredFile::Strength;
  const std::string name = symbol.getName().str();
  if (symbol.hasLocalLinkage()) {
    locals_.insert(name);
    if (symbol.hasName() && has_identity(symbol)) file_.exposed.push_back(name);
    return;
  }
  if (const auto* function = dyn_cast<Function>(&symbol)) {
    const Interface* interface = program.interface_of(*function);
    if ((interface && interface->has_rule()) ||
        (function->isDeclaration() && function->hasFnAttribute(stand_in_attribute)))
      file_.described.push_back(name);
  }
  // Ebb's runtime stays opaque, even where Ebb has compiled it.
  if (symbol.isDeclarationForLinker() || symbol.hasLinkOnceODRLinkage() || symbol.hasAppendingLinkage() ||
      is_ebbs_own(symbol))
    return;
  // The link step compares the addresses of a weak symbol and its alias, to learn whether this definition has won.
  if (is_weak(symbol)) file_.exposed.push_back(name);
  const Strength lesser = is_weak(symbol) ? Strength::weak : Strength::repeated;
  file_.definitions.push_back({name, symbol.hasExternalLinkage() ? Strength::strong : lesser});
}

void Store::add_waiting(const Outcome& outcome) {
  file_.waiting = outcome.waiting;
  file_.wanted_symbols.assign(outcome.wanted_symbols.begin(), outcome.wanted_symbols.end());
  file_.wanted_families.assign(outcome.wanted_families.begin(), outcome.wanted_families.end());
  // Files that share an inline request share its table too.
  for (Waiting& waiting : file_.waiting)
    waiting.table = (waiting.has_fallback ? "ebb.table." : missing_table_prefix.str()) +
                    (locals_.contains(waiting.symbol) ? file_.alias_of(waiting.symbol) : waiting.symbol);
}

void Store::write(Module& module, function_ref<GlobalValue*(StringRef)> counterpart) const {
  StoredFile file = file_;
  file.compressed_bitcode = compressed_bitcode_;
  SmallVector<GlobalValue*> kept;
  erase_if(file.exposed, [&](const std::string& name) {
    GlobalValue* symbol = counterpart(name);
    if (!symbol || symbol->isDeclarationForLinker() || isa<GlobalIFunc>(symbol)) return true;
    // The alias is weak, so that an object may be linked twice wherever it could be before.
    auto* alias = GlobalAlias::create(symbol->getValueType(), symbol->getAddressSpace(), GlobalValue::WeakAnyLinkage,
                                      file.alias_of(name), symbol->getAliaseeObject(), &module);
    alias->setVisibility(GlobalValue::HiddenVisibility);
    alias->setThreadLocalMode(symbol->getThreadLocalMode());
    kept.append({symbol, alias});
    return false;
  });
  // A program may use a shared library's variables by address, which link-time optimisation of the library cannot see.
  if (is_for_lto_ && module.getPIELevel() == PIELevel::Default)
    for (GlobalVariable& variable : module.globals())
      if (!variable.isConstant() && !variable.isDeclarationForLinker() && !variable.hasAppendingLinkage())
        kept.push_back(&variable);
  if (!kept.empty()) appendToCompilerUsed(module, kept);

  // The linker must take from archives all that a waiting request calls, and must miss each table that it needs.
  for (const Waiting& waiting : file.waiting) {
    if (GlobalValue* symbol = counterpart(waiting.symbol)) appendToUsed(module, symbol);
    if (!waiting.is_export || waiting.has_fallback) continue;
    GlobalVariable& table = table_of(waiting, module);
    appendToUsed(module,
                 new GlobalVariable(module, table.getType(), true, GlobalValue::PrivateLinkage, &table, "ebb.waits"));
  }
  module.appendModuleInlineAsm(assembly_for(file));
}

}  // namespace ebb::compiler
