// Writes a tape to a file that another program can read and sweep.
//
// The file is text. Each statement is on a line with its result, the number of its arguments, and each argument's
// identifier and partial derivative. An input has no arguments.
//
//   ebb tape 1
//   inputs 2 1 2
//   outputs 1 3
//   1 0
//   2 0
//   3 2 1 0x1.8p+1 2 0x1p+2
//   end
#pragma once

#include <ebb/detail/codi/tape.hpp>
#include <fstream>
#include <sstream>
#include <unordered_map>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {

/// `Text` and `Binary` give the same file. `Graph` is for Graphviz, and cannot be read back.
enum class FileType : std::uint8_t { Text, Binary, Graph };

namespace detail {

inline constexpr const char* tape_file_heading = "ebb tape 1";

template <class Type>
struct TapeWriter {
  using Real = typename Type::Real;
  static_assert(std::is_floating_point_v<Real>, "only a tape of plain values can be written to a file");

  void write(typename Type::Tape& tape, Line line) const {
    auto& state = tape.state();
    state.require_sweepable(line);
    if (state.journal.has_entries_from(state.journal.start()))
      raise(
          "a file cannot hold this tape's external functions, messages or manual statements; use writeToFile, which "
          "frees its memory",
          line);
    std::ofstream out(name);
    const bool is_graph = type == FileType::Graph;
    if (is_graph) {
      out << "digraph tape {\n";
    } else {
      out << tape_file_heading << std::hexfloat;
      for (const auto& [title, ids] : {std::pair("inputs", &inputs), std::pair("outputs", &outputs)}) {
        out << '\n' << title << ' ' << ids->size();
        for (const int id : *ids) out << ' ' << id;
      }
      out << '\n';
    }
    std::unordered_map<std::size_t, std::size_t> nodes;  // An identifier may be reused, but a graph's node may not.
    std::size_t count = 0;
    std::vector<std::pair<std::size_t, Real>> arguments;
    const auto write_statement = [&](auto trailer, std::size_t result, char* cursor) {
      if (!trailer.has_result()) return;
      arguments.clear();
      if (!trailer.is_input())
        trailer.for_each_argument(cursor, [&](std::size_t id, const auto& partial) {
          if (id != 0) arguments.emplace_back(id, maths::scale(Real(1), partial));
        });
      if (is_graph) {
        out << "  " << ++count << " [label=" << result << "];\n";
        for (const auto& [id, partial] : arguments)
          out << "  " << nodes[id] << " -> " << count << " [label=\"" << partial << "\"];\n";
        nodes[result] = count;
        return;
      }
      out << result << ' ' << arguments.size();
      for (const auto& [id, partial] : arguments) out << ' ' << id << ' ' << partial;
      out << '\n';
    };
    state.journal.walk(state.journal.start(), state.journal.position(), write_statement, [](auto&) {});
    out << (is_graph ? "}\n" : "end\n");
    out.close();
    if (!out) raise(("cannot write the tape to '" + name + "'").c_str(), line);
  }

  std::string name;
  std::vector<int> inputs;
  std::vector<int> outputs;
  FileType type;
};

}  // namespace detail

/// A tape that was read from a file. Its identifiers are not those of the tape that was written.
template <class Type>
class TapeReader {
  using Real = typename Type::Real;
  using Tape = typename Type::Tape;

 public:
  TapeReader(const std::string& name, detail::Line line) : name_(name), line_(line), in_(name) {
    static_assert(!Tape::HasPrimalValues,
                  "a tape's file holds partial derivatives and no primal values; read it as RealReverse");
    if (!in_) fail("it cannot be opened");
    std::string heading;
    std::getline(in_, heading, '\n');
    if (heading.substr(0, heading.find('\r')) != detail::tape_file_heading)
      fail("it is not in version 1 of Ebb's format; write it again with Ebb's writeTape");
    inputs_ = read_list("inputs");
    outputs_ = read_list("outputs");
    for (std::string result; (result = next<std::string>()) != "end";) read_statement(result);
    for (std::vector<int>* ids : {&inputs_, &outputs_})
      for (int& id : *ids) id = id == 0 ? 0 : renamed(id);
    in_.close();
  }

  Tape& getTape() { return tape_; }
  std::vector<int>& getInputs() { return inputs_; }
  std::vector<int>& getOutputs() { return outputs_; }

 private:
  [[noreturn]] void fail(const std::string& reason) const {
    detail::raise(("cannot read the tape in '" + name_ + "': " + reason).c_str(), line_);
  }

  template <class T>
  T next() {
    T item{};
    if (!(in_ >> item)) fail("it is damaged or cut short");
    return item;
  }

  std::vector<int> read_list(const char* title) {
    if (next<std::string>() != title) fail("it is damaged or cut short");
    std::vector<int> ids;
    for (auto left = next<std::size_t>(); left > 0; --left) ids.push_back(next<int>());
    return ids;
  }

  /// A value that the file does not compute was made before its tape was last reset.
  int renamed(int id) {
    const auto [found, is_new] = names_.try_emplace(id);
    if (is_new) found->second = tape_.state().journal.add_result().index;
    return found->second;
  }

  void read_statement(const std::string& result) {
    int id = 0;
    if (!(std::istringstream(result) >> id)) fail("it is damaged or cut short");
    arguments_.clear();
    for (auto left = next<std::size_t>(); left > 0; --left) {
      const int argument = renamed(next<int>());
      const auto text = next<std::string>();  // A stream does not read hexadecimal numbers.
      char* end = nullptr;
      arguments_.emplace_back(argument, std::strtold(text.c_str(), &end));
      if (*end != '\0') fail("it is damaged or cut short");
    }
    auto& state = tape_.state();
    names_[id] =
        (arguments_.empty() ? state.journal.add_result() : state.start_statement(0, arguments_.size(), line_)).index;
    for (const auto& [argument, partial] : arguments_) state.add_argument(argument, partial, line_);
  }

  std::string name_;
  detail::Line line_;
  std::ifstream in_;
  Tape tape_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
  std::unordered_map<int, int> names_;
  std::vector<std::pair<int, Real>> arguments_;
};

template <class Type>
std::unique_ptr<detail::TapeWriter<Type>> createWriter(const std::string& name, const std::vector<int>& inputs,
                                                       const std::vector<int>& outputs, FileType type) {
  return std::make_unique<detail::TapeWriter<Type>>(detail::TapeWriter<Type>{name, inputs, outputs, type});
}

template <class Type>
std::unique_ptr<TapeReader<Type>> readTapeFile(const std::string& name, detail::Line line = detail::Line::here()) {
  return std::make_unique<TapeReader<Type>>(name, line);
}

}  // namespace codi
// NOLINTEND(readability-identifier-naming)
