// What a call may do, for the calls whose code Ebb does not differentiate.
#pragma once

#include <cstdint>

namespace ebb::compiler {

/// Each member defaults to the worst case. Only a library's model, a mark of the user's, or an attribute that the
/// compiler relies on makes a member narrower.
struct CallEffects {
  enum class Scope : std::uint8_t {
    nothing,
    arguments,   ///< The memory that its arguments lead to, and the library's own state.
    everything,  ///< Also the globals, and all that any code outside the derivative could have been given.
  };

  /// What can become of a number that the call reads.
  enum class Fate : std::uint8_t {
    dropped,  ///< The program cannot read it back as a number.
    text,     ///< It becomes characters or bytes in a string, a stream or a file.
    results,  ///< It may affect the call's result, and the memory that the call writes.
    kept,     ///< It may also affect what later calls give.
  };

  /// Where the pointers lead that the call returns or stores.
  enum class Gives : std::uint8_t {
    nothing,   ///< The call stores no pointer, and one that it returns leads to library-owned memory.
    text,      ///< They lead to library-owned memory: strings, streams and handles, which hold no number.
    argument,  ///< The call stores no pointer, and one that it returns lies in the object of its first argument.
    /// The call stores no pointer, and one that it returns leads to scratch memory. That is memory of the library's in
    /// which the program may keep numbers for a while, and to which no argument or global variable leads.
    scratch,
    anything,
  };

  Scope reads = Scope::everything;
  Scope writes = Scope::everything;
  Fate fate = Fate::kept;
  Gives gives = Gives::anything;
  bool writes_numbers = true;  ///< If false, the call writes only integers, pointers and characters.
  bool keeps_pointers = true;  ///< Later calls may use the pointers that this call is given.
  bool reads_text = true;      ///< The call may turn characters or bytes into numbers.
  bool may_free = false;       ///< The call releases reference-counted memory that the function allocated.
  bool is_repeatable = false;  ///< The call does the same each time, so a replay runs it again and needs no log.

  /// Returns the effects of a call that writes integers and handles, and from which no number comes back.
  /// That includes `printf`, since the program cannot read its standard output again.
  static constexpr CallEffects bookkeeping(Gives gives = Gives::text) {
    return {.reads = Scope::arguments,
            .writes = Scope::arguments,
            .fate = Fate::dropped,
            .gives = gives,
            .writes_numbers = false,
            .keeps_pointers = false,
            .reads_text = false};
  }

  /// Returns the effects of a call that turns its numbers into characters.
  static constexpr CallEffects output() {
    CallEffects effects = bookkeeping();
    effects.fate = Fate::text;
    return effects;
  }

  /// Returns the effects of a call that fills its arguments from a string, a stream or a file.
  static constexpr CallEffects input() {
    CallEffects effects = bookkeeping();
    effects.fate = Fate::results;
    effects.writes_numbers = effects.reads_text = true;
    return effects;
  }
};

}  // namespace ebb::compiler
