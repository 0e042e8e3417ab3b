// Defines a wrapper, under MPI's own name, for each function in Ebb's table of MPI calls. The originals remain
// available as PMPI_*, through MPI's profiling interface.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <tuple>

#include "mpi/blocking.hpp"
#include "mpi/files.hpp"
#include "mpi/fold.hpp"
#include "mpi/notices.hpp"
#include "mpi/uncovered.hpp"
#include "mpi/window_log.hpp"

// clang-format off
#define EBB_EACH_1(F, a) F(a)
#define EBB_EACH_2(F, a, ...) F(a), EBB_EACH_1(F, __VA_ARGS__)
#define EBB_EACH_3(F, a, ...) F(a), EBB_EACH_2(F, __VA_ARGS__)
#define EBB_EACH_4(F, a, ...) F(a), EBB_EACH_3(F, __VA_ARGS__)
#define EBB_EACH_5(F, a, ...) F(a), EBB_EACH_4(F, __VA_ARGS__)
#define EBB_EACH_6(F, a, ...) F(a), EBB_EACH_5(F, __VA_ARGS__)
#define EBB_EACH_7(F, a, ...) F(a), EBB_EACH_6(F, __VA_ARGS__)
#define EBB_EACH_8(F, a, ...) F(a), EBB_EACH_7(F, __VA_ARGS__)
#define EBB_EACH_9(F, a, ...) F(a), EBB_EACH_8(F, __VA_ARGS__)
#define EBB_EACH_10(F, a, ...) F(a), EBB_EACH_9(F, __VA_ARGS__)
#define EBB_EACH_11(F, a, ...) F(a), EBB_EACH_10(F, __VA_ARGS__)
#define EBB_EACH_12(F, a, ...) F(a), EBB_EACH_11(F, __VA_ARGS__)
#define EBB_THIRTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, count, ...) EBB_EACH_##count
/// Expands to F(first), F(second), ...
#define EBB_EACH(F, ...) EBB_THIRTEENTH(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(F, __VA_ARGS__)

/// EBB_UP_TO_n expands to F(x, 0), F(x, 1), ..., F(x, n - 1).
#define EBB_UP_TO_1(F, x) F(x, 0)
#define EBB_UP_TO_2(F, x) EBB_UP_TO_1(F, x), F(x, 1)
#define EBB_UP_TO_3(F, x) EBB_UP_TO_2(F, x), F(x, 2)
#define EBB_UP_TO_4(F, x) EBB_UP_TO_3(F, x), F(x, 3)
#define EBB_UP_TO_5(F, x) EBB_UP_TO_4(F, x), F(x, 4)
#define EBB_UP_TO_6(F, x) EBB_UP_TO_5(F, x), F(x, 5)
#define EBB_UP_TO_7(F, x) EBB_UP_TO_6(F, x), F(x, 6)
#define EBB_UP_TO_8(F, x) EBB_UP_TO_7(F, x), F(x, 7)
#define EBB_UP_TO_9(F, x) EBB_UP_TO_8(F, x), F(x, 8)
#define EBB_UP_TO_10(F, x) EBB_UP_TO_9(F, x), F(x, 9)
// clang-format on

namespace ebb::detail::mpi {
namespace {

template <class... Parameters>
std::tuple<Parameters...> parameters_of(int (*)(Parameters...));

constexpr bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Waits for the ranks that make a communicator together. Most calls involve all ranks of their first communicator.
template <auto Function, class... Rest>
void wait_for_makers(MPI_Comm comm, Rest...) {
  wait_for_all(comm);
}

template <>
void wait_for_makers<PMPI_Comm_create_group>(MPI_Comm, MPI_Group group, int, MPI_Comm*) {
  wait_for_ranks(members_in(group, MPI_COMM_WORLD));
}

template <>
void wait_for_makers<PMPI_Intercomm_create>(MPI_Comm comm, int leader, MPI_Comm bridge, int other_leader, int,
                                            MPI_Comm*) {
  wait_for_all(comm);
  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  if (rank == leader) wait_for_ranks({rank_in_job(), in_job(other_leader, bridge)});
  wait_for_all(comm);
}

template <auto Function, class... Arguments>
int construct(Arguments... arguments) {
  wait_for_makers<Function>(arguments...);
  const int result = Function(arguments...);
  if (result == MPI_SUCCESS) adopt(*std::get<sizeof...(Arguments) - 1>(std::tie(arguments...)));
  return result;
}

template <class... Rest>
int call_on_all(const char* name, int (*function)(MPI_File, Rest...), MPI_File file, Rest... rest) {
  if constexpr ((std::is_same_v<Rest, MPI_Request*> || ...)) {
    const int result = function(file, rest...);
    if (result == MPI_SUCCESS) track_collective(file, *std::get<sizeof...(Rest) - 1>(std::tie(rest...)), name);
    return result;
  } else {
    wait_for_all(file);
    return function(file, rest...);
  }
}

template <int Buffer, int Type, bool IsCollective, class... Arguments>
int call_uncovered(const char* name, int (*function)(Arguments...), Arguments... arguments) {
  const auto all = std::tie(arguments...);
  refuse_active(name, std::get<Buffer>(all), std::get<Buffer + 1>(all), std::get<Type>(all));
  note_signal(name);
  note_progress();
  if constexpr (IsCollective) {
    return call_on_all(name, function, arguments...);
  } else {
    return function(arguments...);
  }
}

/// The handles of one library mean nothing to the other. The call that names the library needs none, and may come
/// before MPI_Init.
void require_own_library() {
#ifdef OPEN_MPI
  constexpr bool is_for_open_mpi = true;
#else
  constexpr bool is_for_open_mpi = false;
#endif
  std::array<char, 1 << 14> version{};  // It has room for the longer text of the two.
  int length = 0;
  PMPI_Get_library_version(version.data(), &length);
  const std::string_view text = version.data();
  const auto names = [&](std::string_view library) { return text.substr(0, library.size()) == library; };
  if (!names(is_for_open_mpi ? "MPICH" : "Open MPI")) return;
  std::fputs(is_for_open_mpi ? "ebb: error: -lebb_mpi is for Open MPI, but this program uses MPICH; link -lebb_mpich\n"
                             : "ebb: error: -lebb_mpich is for MPICH, but this program uses Open MPI; link -lebb_mpi\n",
             stderr);
  std::exit(EXIT_FAILURE);
}

int after_init(int result) {
  if (result == MPI_SUCCESS)
    for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) adopt(comm);
  return result;
}

}  // namespace

#define EBB_FIELD_PARAMETER(field) decltype(Call::field) field
#define EBB_FIELD_COPY(field) call.field = field
#define EBB_FIELD_ARGUMENT(field) made.field
#define EBB_TRANSFER(Name, its_timing, its_pattern, ...)                                                         \
  int MPI_##Name(EBB_EACH(EBB_FIELD_PARAMETER, __VA_ARGS__)) {                                                   \
    constexpr bool is_varying = has_text(#__VA_ARGS__, "_counts");                                               \
    constexpr bool is_mixed = has_text(#__VA_ARGS__, "_types");                                                  \
    constexpr bool buffer_is_shared = has_text(#__VA_ARGS__, "buffer");                                          \
    Call call{"MPI_" #Name, Timing::its_timing, Pattern::its_pattern, is_varying, is_mixed, buffer_is_shared};   \
    call.run = [](const Call& made) { return polling<PMPI_##Name>(EBB_EACH(EBB_FIELD_ARGUMENT, __VA_ARGS__)); }; \
    EBB_EACH(EBB_FIELD_COPY, __VA_ARGS__);                                                                       \
    return intercept(call);                                                                                      \
  }

#define EBB_PARAMETER(Name, k) std::tuple_element_t<k, decltype(parameters_of(PMPI_##Name))> argument_##k
#define EBB_ARGUMENT(Name, k) argument_##k
#define EBB_CONSTRUCTOR(Name, count)                                      \
  int MPI_##Name(EBB_UP_TO_##count(EBB_PARAMETER, Name)) {                \
    return construct<PMPI_##Name>(EBB_UP_TO_##count(EBB_ARGUMENT, Name)); \
  }
#define EBB_UNCOVERED(Name, count, buffer, type)                                               \
  int MPI_##Name(EBB_UP_TO_##count(EBB_PARAMETER, Name)) {                                     \
    constexpr bool is_collective = has_text(#Name, "_all") || has_text(#Name, "_ordered");     \
    return call_uncovered<buffer, type, is_collective>("MPI_" #Name, PMPI_##Name,              \
                                                       EBB_UP_TO_##count(EBB_ARGUMENT, Name)); \
  }
#define EBB_FILE_COLLECTIVE(Name, count)                                                  \
  int MPI_##Name(EBB_UP_TO_##count(EBB_PARAMETER, Name)) {                                \
    return call_on_all("MPI_" #Name, PMPI_##Name, EBB_UP_TO_##count(EBB_ARGUMENT, Name)); \
  }

// NOLINTBEGIN(readability-identifier-naming): MPI's names
extern "C" {

EBB_MPI_TRANSFERS(EBB_TRANSFER)
EBB_MPI_CONSTRUCTORS(EBB_CONSTRUCTOR)
EBB_MPI_UNCOVERED(EBB_UNCOVERED)
EBB_MPI_FILE_COLLECTIVES(EBB_FILE_COLLECTIVE)

int MPI_Init(int* argc, char*** argv) {
  require_own_library();
  return after_init(PMPI_Init(argc, argv));
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  require_own_library();
  return after_init(PMPI_Init_thread(argc, argv, required, provided));
}

int MPI_Finalize() {
  decline_until_all_end();
  for (const auto& window : all_windows()) forget_window(*window);
  Flight::finish_abandoned();
  free_own_datatypes();
  return PMPI_Finalize();
}

int MPI_Op_create(MPI_User_function* function, int commutes, MPI_Op* op) {
  const int result = PMPI_Op_create(function, commutes, op);
  if (result == MPI_SUCCESS) register_operation(*op, function);
  return result;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace ebb::detail::mpi
