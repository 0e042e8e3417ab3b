// Stand-ins for FFTW's plans, their execution, and its memory.
#pragma once

#include <cstdlib>
#include <ebb/detail/maths/transforms.hpp>
#include <ebb/detail/stand_ins/adaptor.hpp>

#define EBB_DETAIL_FFTW(name) " fftw_" #name " fftwf_" #name

struct fftwf_plan_s;  // NOLINT(readability-identifier-naming): FFTW's name

namespace ebb::detail::fftw {

template <class Plan>
using RealOf = std::conditional_t<std::is_same_v<Plan, fftwf_plan_s*>, float, double>;

/// A table of the plans that derivatives have made, with their arrays. A pointer from this table has a shadow, unlike
/// one that is read from the plan.
template <class T>
struct Plans {
  static constexpr int most = 1024;

  struct Entry {
    std::uintptr_t plan;
    T* input;
    T* output;
  };

  static inline Entry entries[most];
  static inline int count;
  static inline bool has_forgotten;

  static Entry* find(const void* plan) {
    for (int i = 0; i < count; ++i)
      if (entries[i].plan == reinterpret_cast<std::uintptr_t>(plan)) return &entries[i];
    return nullptr;
  }

  static void add(const void* plan, T* input, T* output) {
    Entry* entry = find(plan);
    if (!entry) entry = find(nullptr);
    if (!entry && count == most) std::tie(count, has_forgotten) = std::pair(0, true);
    *(entry ? entry : &entries[count++]) = {reinterpret_cast<std::uintptr_t>(plan), input, output};
  }
};

/// Returns a pointer with no shadow, so that the array's derivatives are looked up by address.
template <class T>
EBB_CONSTANT T* array_at(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
Transform transform_of(const void* plan) {
  Transform transform{};
  call_passively<PlanReader<T>>(plan, &transform, static_cast<std::ptrdiff_t*>(nullptr));
  return transform;
}

template <class T>
void execute(const void* plan, const Transform& transform, const T* input, T* output) {
  std::vector<std::ptrdiff_t> places(transform.inputs + transform.outputs);
  Transform same{};
  call_passively<PlanReader<T>>(plan, &same, places.data());
  std::vector<T> x(transform.inputs);
  std::vector<T> y(transform.outputs);
  for (std::ptrdiff_t i = 0; i < transform.inputs; ++i) x[i] = input[places[i]];
  run_routine(TransformRoutine<T>{transform}, Entries<const T>{x.data(), transform.inputs},
              Entries<T>{y.data(), transform.outputs});
  for (std::ptrdiff_t i = 0; i < transform.outputs; ++i) output[places[transform.inputs + i]] = y[i];
}

/// Returns `argument` as a pointer to numbers if it is an array of real or complex numbers, and else `otherwise`. A
/// planner's other pointers are pointers to const.
template <class T, class Argument>
T* numbers_in(Argument argument, T* otherwise) {
  if constexpr (std::is_pointer_v<Argument> && !std::is_const_v<std::remove_pointer_t<Argument>>) {
    return reinterpret_cast<T*>(argument);
  } else {
    return otherwise;
  }
}

}  // namespace ebb::detail::fftw

namespace ebb::detail::stand_ins {

/// Makes a plan and records its arrays. Among a planner's arrays, the input comes first and the output last.
struct FftwPlan {
#define EBB_DETAIL_RANKS(name)      \
  EBB_DETAIL_FFTW(plan_##name)      \
  EBB_DETAIL_FFTW(plan_##name##_1d) \
  EBB_DETAIL_FFTW(plan_##name##_2d) \
  EBB_DETAIL_FFTW(plan_##name##_3d) \
  EBB_DETAIL_FFTW(plan_many_##name) EBB_DETAIL_FFTW(plan_guru_##name) EBB_DETAIL_FFTW(plan_guru64_##name)
  static constexpr const char* names =
      EBB_DETAIL_RANKS(dft) EBB_DETAIL_RANKS(dft_r2c) EBB_DETAIL_RANKS(dft_c2r) EBB_DETAIL_RANKS(r2r);
#undef EBB_DETAIL_RANKS

  template <class Original, class... Arguments>
  static auto call(Original /*original*/, Arguments... arguments) {
    using T = fftw::RealOf<typename Original::Result>;
    const auto plan = call_passively<Original>(arguments...);
    T* input = nullptr;
    T* output = nullptr;
    ((output = fftw::numbers_in(arguments, output), input = input ? input : output), ...);
    if (plan) fftw::Plans<T>::add(plan, input, output);
    return plan;
  }
};

struct FftwDestroy {
  static constexpr const char* names = EBB_DETAIL_FFTW(destroy_plan);

  template <class Original, class Plan>
  static void call(Original /*original*/, Plan plan) {
    if (auto* entry = fftw::Plans<fftw::RealOf<Plan>>::find(plan)) entry->plan = 0;
    call_passively<Original>(plan);
  }
};

struct FftwExecute {
  static constexpr const char* names = EBB_DETAIL_FFTW(execute) EBB_DETAIL_FFTW(execute_dft)
      EBB_DETAIL_FFTW(execute_dft_r2c) EBB_DETAIL_FFTW(execute_dft_c2r) EBB_DETAIL_FFTW(execute_r2r);

  template <class Original, class Plan, class Input, class Output, class T = fftw::RealOf<Plan>>
  static void call(Original /*original*/, Plan plan, Input* input, Output* output) {
    run<T>(plan, fftw::transform_of<T>(plan), false, reinterpret_cast<T*>(input), reinterpret_cast<T*>(output));
  }

  /// The table's entry is checked against the plan, since it may be left from an earlier plan at the same address.
  template <class Original, class Plan, class T = fftw::RealOf<Plan>>
  static void call(Original /*original*/, Plan plan) {
    const Transform transform = fftw::transform_of<T>(plan);
    const auto* entry = fftw::Plans<T>::find(plan);
    const bool is_known = entry && reinterpret_cast<std::uintptr_t>(entry->input) == transform.input_address &&
                          reinterpret_cast<std::uintptr_t>(entry->output) == transform.output_address;
    run<T>(plan, transform, !is_known && fftw::Plans<T>::has_forgotten,
           is_known ? entry->input : fftw::array_at<T>(transform.input_address),
           is_known ? entry->output : fftw::array_at<T>(transform.output_address));
  }

 private:
  template <class T>
  static void run(const void* plan, const Transform& transform, bool may_be_forgotten, T* input, T* output) {
    const T witness = transform.inputs > 0 ? *input : 0;
    input = checked(input, may_be_forgotten, witness,
                    "derivatives have made more than 1024 plans of FFTW without destroying them; destroy those, or "
                    "name the arrays, as fftw_execute_dft does");
    input = checked(input, transform.kind == Transform::Kind::unknown, witness,
                    "Ebb can read only the plans of FFTW 3.3 for transforms of up to 8 dimensions; link with that "
                    "library, or write a rule for the function that executes the plan");
    fftw::execute(plan, transform, input, output);
  }
};

/// Replaces FFTW's allocation functions, which only call `posix_memalign` and `free`.
struct FftwMemory {
  static constexpr const char* names =
      EBB_DETAIL_FFTW(malloc) EBB_DETAIL_FFTW(alloc_real) EBB_DETAIL_FFTW(alloc_complex) EBB_DETAIL_FFTW(free);

  template <class Original, class Pointer = typename Original::Result,
            std::enable_if_t<std::is_pointer_v<Pointer>, int> = 0>
  static Pointer call(Original /*original*/, std::size_t count) {
    constexpr std::size_t alignment = 64;
    using Entry = std::conditional_t<std::is_same_v<Pointer, void*>, char, std::remove_pointer_t<Pointer>>;
    return static_cast<Pointer>(std::aligned_alloc(alignment, ((count * sizeof(Entry) / alignment) + 1) * alignment));
  }

  template <class Original>
  static void call(Original /*original*/, void* block) {
    std::free(block);
  }
};

}  // namespace ebb::detail::stand_ins
