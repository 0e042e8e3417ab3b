// Moves a tape's statements to a file and back, while the same process keeps everything else about the tape.
//
// The file holds a Heading and then the statements' bytes. These may be addresses, so no other process can use them.
#pragma once

#include <ebb/detail/codi/data.hpp>
#include <ebb/detail/tape/journal.hpp>
#include <fstream>

namespace codi::detail {

struct Heading {
  std::array<char, 16> format{"ebb statements1"};
  std::uint64_t place;
  std::uint64_t stamp;  ///< It is random, and changes with each cut.

  template <class Journal>
  explicit Heading(const Journal& journal) : place(journal.position().place), stamp(journal.stamp()) {}
};

template <class Journal>
void write_statements(Journal& journal, const std::string& name, Line line) {
  journal.stream().require_whole(line);
  std::ofstream out(name, std::ios::binary);
  const Heading heading(journal);
  out.write(reinterpret_cast<const char*>(&heading), sizeof heading);
  journal.stream().for_each_part(0, heading.place, false,
                                 [&](const char* begin, const char* end) { out.write(begin, end - begin); });
  out.close();
  if (!out) raise(("cannot write the tape to '" + name + "'").c_str(), line);
}

template <class Journal>
void read_statements(Journal& journal, const std::string& name, Line line) {
  std::ifstream in(name, std::ios::binary);
  const Heading expected(journal);
  Heading found = expected;
  in.read(reinterpret_cast<char*>(&found), sizeof found);
  if (in && std::memcmp(&found, &expected, sizeof found) != 0)
    raise(
        ("'" + name + "' was not written from this tape as it is now; between programs, use writeTape and readTapeFile")
            .c_str(),
        line);
  journal.stream().reload([&](char* begin, std::size_t bytes) {
    if (!in.read(begin, static_cast<std::streamsize>(bytes)))
      raise(("cannot read all of the tape from '" + name + "'").c_str(), line);
  });
}

}  // namespace codi::detail
