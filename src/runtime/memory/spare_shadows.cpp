// Lets the temporaries of a reverse mode share their shadows.
//
// A shadow without shadow pointers is all zero during the forward sweep. The reverse sweep zeroes it again when it
// passes the block's allocation, before it comes to any earlier block. So once a block is freed, its shadow can serve
// the next one.
#include <ebb/detail/generated/support.hpp>
#include <map>
#include <new>
#include <unordered_map>

namespace ebb::detail {
namespace {

class Spares {
 public:
  explicit Spares(Spares*& holder) : holder_(holder) {}
  Spares(const Spares&) = delete;
  Spares& operator=(const Spares&) = delete;
  ~Spares() { holder_ = nullptr; }

  /// An arena keeps its spares in the table of shadow pointers.
  static Spares*& of(Arena& arena) {
    return *static_cast<Spares**>(arena.look_up(reinterpret_cast<const void*>(&Spares::of), Plane::pointer));
  }

  char* take(Arena& arena, std::size_t bytes) {
    if (const auto fit = spare_.lower_bound(bytes); fit != spare_.end() && fit->first / 2 <= bytes) {
      Shadow& shadow = *fit->second;
      shadow.is_spare = false;
      spare_.erase(fit);
      return shadow.memory;
    }
    char* memory = arena.allocate_shadow(bytes);
    Shadow& shadow = all_[memory] = {this, memory, bytes};
    arena.own(&shadow, [](void* owned) { static_cast<Shadow*>(owned)->owner->erase(*static_cast<Shadow*>(owned)); });
    return memory;
  }

  void give_back(void* memory) {
    const auto found = all_.find(memory);
    if (found == all_.end() || std::exchange(found->second.is_spare, true)) return;
    found->second.place = spare_.emplace(found->second.bytes, &found->second);
  }

 private:
  struct Shadow {
    Spares* owner;
    char* memory;
    std::size_t bytes;
    bool is_spare = false;
    std::multimap<std::size_t, Shadow*>::iterator place;
  };

  void erase(const Shadow& shadow) {
    if (shadow.is_spare) spare_.erase(shadow.place);
    void* const key = shadow.memory;
    all_.erase(key);
  }

  Spares*& holder_;
  std::unordered_map<void*, Shadow> all_;
  std::multimap<std::size_t, Shadow*> spare_;
};

}  // namespace

char* support::take_spare_shadow(Arena& arena, std::size_t bytes) {
  if (!arena.has_tape()) return arena.allocate_shadow(bytes);
  Spares*& spares = Spares::of(arena);
  if (!spares) {
    auto* made = new Spares(spares);
    arena.own(made, [](void* owned) { delete static_cast<Spares*>(owned); });
    spares = made;
  }
  return spares->take(arena, bytes);
}

// The steps of a checkpointed loop run more than once, and the checkpoints keep the shadows of their blocks.
void support::keep_spare_shadow(Arena& arena, void* shadow) {
  if (Spares* spares = Spares::of(arena); spares && !arena.runs_checkpointed_steps()) spares->give_back(shadow);
}

}  // namespace ebb::detail
