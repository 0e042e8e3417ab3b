#include "ir/stored_file.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/LEB128.h>
#include <llvm/Support/xxhash.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral magic = "EbbFile";

// The writer and the reader both use these lists. Changing one needs a new version of the format.

auto members(Waiting& waiting) {
  return std::tie(waiting.symbol, waiting.is_export, waiting.has_fallback, waiting.table);
}
auto members(StoredFile::Definition& definition) { return std::tie(definition.symbol, definition.strength); }
auto members(StoredFile::Target& target) { return std::tie(target.family, target.symbol, target.is_local); }
auto members(StoredFile::Companion& companion) { return std::tie(companion.symbol, companion.text); }

auto members(StoredFile::Settings& settings) {
  return std::tie(settings.level, settings.has_debug_info, settings.explains, settings.traps_nan, settings.seconds,
                  settings.printed, settings.sanitizers);
}

auto members(StoredFile& file) {
  return std::tie(file.id, file.settings, file.has_support, file.definitions, file.targets, file.described,
                  file.exposed, file.templates, file.companions, file.waiting, file.wanted_symbols,
                  file.wanted_families, file.bitcode_bytes);
}

/// An integer is a ULEB128. A text or a list is its length and then its contents.
template <class T>
void write(const T& value, raw_ostream& stream) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    encodeULEB128(static_cast<std::uint64_t>(value), stream);
  } else if constexpr (std::is_convertible_v<T, StringRef>) {
    write(value.size(), stream);
    stream << value;
  } else if constexpr (requires { value.size(); }) {
    write(value.size(), stream);
    for (const auto& element : value) write(element, stream);
  } else {
    std::apply([&](const auto&... parts) { (write(parts, stream), ...); }, members(const_cast<T&>(value)));
  }
}

template <class... Values>
std::string written(const Values&... values) {
  std::string bytes;
  raw_string_ostream stream(bytes);
  (write(values, stream), ...);
  return bytes;
}

/// Past the end of its bytes, the reader gives zeros and `has_failed`.
class Reader {
 public:
  explicit Reader(StringRef bytes) : data_(bytes, true, 0) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { consumeError(cursor_.takeError()); }

  template <class T>
  T next() {
    T value{};
    read(value);
    return value;
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(data_.getULEB128(cursor_));
    } else if constexpr (std::is_convertible_v<T, StringRef>) {
      value = data_.getBytes(cursor_, next<std::uint64_t>());
    } else if constexpr (requires { value.size(); }) {
      for (auto count = next<std::uint64_t>(); count > 0 && !has_failed(); --count) read(value.emplace_back());
    } else {
      std::apply([this](auto&... parts) { (this->read(parts), ...); }, members(value));
    }
  }

  bool has_failed() { return !cursor_; }
  [[nodiscard]] bool is_at_end() const { return data_.eof(cursor_); }

 private:
  DataExtractor data_;
  DataExtractor::Cursor cursor_{0};
};

Expected<std::string> decompressed(StringRef bytes, std::size_t size) {
  std::string result(size, 0);
  if (llvm::Error error =
          compression::zlib::decompress(arrayRefFromStringRef(bytes), reinterpret_cast<uint8_t*>(result.data()), size))
    return error;
  return result;
}

llvm::Error unreadable(StringRef name, const Twine& reason) {
  return createStringError("Ebb cannot read the bodies that were stored for '" + name + "': " + reason);
}

Expected<StoredFile> read_contents(StringRef name, StringRef rest) {
  Reader outer(rest);
  const auto checksum = outer.next<std::uint64_t>();
  const auto contents = outer.next<StringRef>();
  if (outer.has_failed() || xxh3_64bits(contents) != checksum) return unreadable(name, "they are damaged");
  Reader reader(contents);
  if (const auto major = reader.next<unsigned>(); major > LLVM_VERSION_MAJOR)
    return unreadable(name, "Clang " + Twine(major) + " made them, and this Ebb is for " + Twine(LLVM_VERSION_MAJOR));
  const auto index_bytes = reader.next<std::size_t>();
  auto index = decompressed(reader.next<StringRef>(), index_bytes);
  if (!index) return unreadable(name, toString(index.takeError()));
  auto file = Reader(*index).next<StoredFile>();
  file.name = name;
  reader.read(file.compressed_bitcode);
  return file;
}

}  // namespace

std::string StoredFile::alias_of(StringRef symbol) const {
  return GlobalValue::dropLLVMManglingEscape(symbol).ltrim('.').str() + ".ebb." + std::to_string(id);
}

Expected<std::string> StoredFile::bitcode() const { return decompressed(compressed_bitcode, bitcode_bytes); }

std::string compressed(StringRef bytes) {
  SmallVector<uint8_t, 0> result;
  compression::zlib::compress(arrayRefFromStringRef(bytes), result, compression::zlib::BestSpeedCompression);
  return toStringRef(result).str();
}

std::string write_record(const StoredFile& file) {
  const std::string index = written(file);
  const std::string contents = written(LLVM_VERSION_MAJOR, index.size(), compressed(index), file.compressed_bitcode);
  return written(magic, stored_file_version, file.name, written(xxh3_64bits(contents), contents));
}

Expected<std::vector<StoredFile>> read_records(StringRef section) {
  std::vector<StoredFile> files;
  for (Reader reader(section); !reader.is_at_end();) {
    if (reader.next<StringRef>() != magic) return createStringError("the bodies that Ebb stored are damaged");
    const auto version = reader.next<std::uint32_t>();
    const auto name = reader.next<StringRef>();
    const auto rest = reader.next<StringRef>();
    if (version != stored_file_version)
      return unreadable(name, "their format has version " + Twine(version) + ", and this Ebb reads version " +
                                  Twine(stored_file_version));
    auto file = read_contents(name, rest);
    if (!file) return file.takeError();
    files.push_back(std::move(*file));
  }
  return files;
}

}  // namespace ebb::compiler
