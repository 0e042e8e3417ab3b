// The table of MPI's functions. Both the wrappers in libebb_mpi and the plugin's analysis are generated from it.
#pragma once

#include <cstdint>

namespace ebb::detail {
struct CopyPattern;
}

namespace ebb::detail::mpi {

enum class Pattern : std::uint8_t {
  message,  ///< One message from one rank to another, or a send together with a receive.
  broadcast,
  gather,
  scatter,
  allgather,
  alltoall,
  neighbour_allgather,
  neighbour_alltoall,
  reduce,
  reduce_scatter,
  allreduce,
  scan,
  exscan,
};

enum class Timing : std::uint8_t { blocking, started, persistent };

/// What the plugin found out about one buffer of a call.
struct BufferFacts {
  std::uint8_t planes;  ///< One bit for each Plane in which the buffer has shadows.
  bool looks_up;        ///< Set if a null shadow means that derivatives are looked up by address.
};

/// Where a buffer has numbers, for a datatype that does not say so.
struct BufferLayout {
  const CopyPattern* numbers;  ///< It is null if the places are not known.
  bool is_ambiguous;           ///< Some of the places overlap, so they need shadows that are looked up by address.
  bool fills_words;            ///< A datatype of integers moves these numbers too, and not only one of bytes.
  bool is_unexpected;  ///< The analysis took the call to move only integers, so it must not reach these numbers.
};

struct Site {
  const char* place;
  BufferFacts sent;
  BufferFacts received;
  bool has_layouts;  ///< The sites of release 0.1.0 end here, with a zero as padding.
  BufferLayout sent_layout;
  BufferLayout received_layout;
};

}  // namespace ebb::detail::mpi

// clang-format off

/// The calls that transfer data and have a derivative, as X(name, timing, pattern, the parameters as fields of
/// Call...).
#define EBB_MPI_TRANSFERS(X) \
  EBB_MPI_SEND(X, Send, Isend, Send_init) \
  EBB_MPI_SEND(X, Bsend, Ibsend, Bsend_init) \
  EBB_MPI_SEND(X, Ssend, Issend, Ssend_init) \
  EBB_MPI_SEND(X, Rsend, Irsend, Rsend_init) \
  X(Recv, blocking, message, received, receive_count, receive_type, source, receive_tag, comm, status) \
  X(Irecv, started, message, received, receive_count, receive_type, source, receive_tag, comm, request) \
  X(Recv_init, persistent, message, received, receive_count, receive_type, source, receive_tag, comm, request) \
  X(Mrecv, blocking, message, received, receive_count, receive_type, matched, status) \
  X(Imrecv, started, message, received, receive_count, receive_type, matched, request) \
  X(Sendrecv, blocking, message, sent, send_count, send_type, destination, send_tag, \
    received, receive_count, receive_type, source, receive_tag, comm, status) \
  X(Sendrecv_replace, blocking, message, buffer, count, type, destination, send_tag, source, receive_tag, comm, status) \
  EBB_MPI_COLLECTIVE(X, Bcast, Ibcast, broadcast, buffer, count, type, root) \
  EBB_MPI_COLLECTIVE(X, Gather, Igather, gather, sent, send_count, send_type, received, receive_count, receive_type, root) \
  EBB_MPI_COLLECTIVE(X, Gatherv, Igatherv, gather, sent, send_count, send_type, received, receive_counts, receive_places, receive_type, root) \
  EBB_MPI_COLLECTIVE(X, Scatter, Iscatter, scatter, sent, send_count, send_type, received, receive_count, receive_type, root) \
  EBB_MPI_COLLECTIVE(X, Scatterv, Iscatterv, scatter, sent, send_counts, send_places, send_type, received, receive_count, receive_type, root) \
  EBB_MPI_COLLECTIVE(X, Allgather, Iallgather, allgather, sent, send_count, send_type, received, receive_count, receive_type) \
  EBB_MPI_COLLECTIVE(X, Allgatherv, Iallgatherv, allgather, sent, send_count, send_type, received, receive_counts, receive_places, receive_type) \
  EBB_MPI_COLLECTIVE(X, Alltoall, Ialltoall, alltoall, sent, send_count, send_type, received, receive_count, receive_type) \
  EBB_MPI_COLLECTIVE(X, Alltoallv, Ialltoallv, alltoall, sent, send_counts, send_places, send_type, received, receive_counts, receive_places, receive_type) \
  EBB_MPI_COLLECTIVE(X, Alltoallw, Ialltoallw, alltoall, sent, send_counts, send_places, send_types, received, receive_counts, receive_places, receive_types) \
  EBB_MPI_COLLECTIVE(X, Neighbor_allgather, Ineighbor_allgather, neighbour_allgather, sent, send_count, send_type, received, receive_count, receive_type) \
  EBB_MPI_COLLECTIVE(X, Neighbor_allgatherv, Ineighbor_allgatherv, neighbour_allgather, sent, send_count, send_type, received, receive_counts, receive_places, receive_type) \
  EBB_MPI_COLLECTIVE(X, Neighbor_alltoall, Ineighbor_alltoall, neighbour_alltoall, sent, send_count, send_type, received, receive_count, receive_type) \
  EBB_MPI_COLLECTIVE(X, Neighbor_alltoallv, Ineighbor_alltoallv, neighbour_alltoall, sent, send_counts, send_places, send_type, received, receive_counts, receive_places, receive_type) \
  EBB_MPI_COLLECTIVE(X, Neighbor_alltoallw, Ineighbor_alltoallw, neighbour_alltoall, sent, send_counts, send_offsets, send_types, received, receive_counts, receive_offsets, receive_types) \
  EBB_MPI_COLLECTIVE(X, Reduce, Ireduce, reduce, sent, received, count, type, op, root) \
  EBB_MPI_COLLECTIVE(X, Allreduce, Iallreduce, allreduce, sent, received, count, type, op) \
  EBB_MPI_COLLECTIVE(X, Reduce_scatter, Ireduce_scatter, reduce_scatter, sent, received, receive_counts, type, op) \
  EBB_MPI_COLLECTIVE(X, Reduce_scatter_block, Ireduce_scatter_block, reduce_scatter, sent, received, count, type, op) \
  EBB_MPI_COLLECTIVE(X, Scan, Iscan, scan, sent, received, count, type, op) \
  EBB_MPI_COLLECTIVE(X, Exscan, Iexscan, exscan, sent, received, count, type, op)

#define EBB_MPI_SEND(X, Blocking, Started, Persistent) \
  X(Blocking, blocking, message, sent, send_count, send_type, destination, send_tag, comm) \
  X(Started, started, message, sent, send_count, send_type, destination, send_tag, comm, request) \
  X(Persistent, persistent, message, sent, send_count, send_type, destination, send_tag, comm, request)

#define EBB_MPI_COLLECTIVE(X, Blocking, Started, pattern, ...) \
  X(Blocking, blocking, pattern, __VA_ARGS__, comm) \
  X(Started, started, pattern, __VA_ARGS__, comm, request)

/// The calls that have a derivative only under the plugin, as X(name, the parameters...). The names are those of the
/// fields of Call, where it has one. A `packed` buffer has no datatype, and other ranks reach an `exposed` one.
#define EBB_MPI_LOCAL_CALLS(X) \
  X(Pack, sent, send_count, send_type, packed, room, position, comm) \
  X(Unpack, packed, room, position, received, receive_count, receive_type, comm) \
  X(Reduce_local, sent, received, count, type, op)
#define EBB_MPI_WINDOW_CALLS(X) \
  X(Put, sent, send_count, send_type, target, place, target_count, target_type, window) \
  X(Accumulate, sent, send_count, send_type, target, place, target_count, target_type, op, window) \
  X(Get, received, receive_count, receive_type, target, place, target_count, target_type, window) \
  X(Win_create, exposed, bytes, unit, info, comm, window) \
  X(Win_fence, promises, window) \
  X(Win_free, window)

/// The calls that act on the buffers that earlier calls were given, as X(name).
#define EBB_MPI_STARTS(X) X(Start) X(Startall)
#define EBB_MPI_COMPLETIONS(X) \
  X(Wait) X(Waitall) X(Waitany) X(Waitsome) X(Test) X(Testall) X(Testany) X(Testsome) X(Request_get_status)

/// The calls whose last parameter receives a new communicator, as X(name, number of parameters).
#define EBB_MPI_CONSTRUCTORS(X) \
  X(Comm_dup, 2) X(Comm_dup_with_info, 3) X(Comm_create, 3) X(Comm_create_group, 4) X(Comm_split, 4) \
  X(Comm_split_type, 5) X(Cart_create, 6) X(Cart_sub, 3) X(Graph_create, 6) X(Dist_graph_create, 9) \
  X(Dist_graph_create_adjacent, 10) X(Intercomm_create, 6) X(Intercomm_merge, 3)

/// The calls that move data and have no derivative, as X(name, number of parameters, position of the buffer, position
/// of the datatype). The buffer is followed by its count. The one-sided calls are not among them.
#define EBB_MPI_UNCOVERED(X) \
  X(Pack_external, 7, 1, 3) X(Unpack_external, 7, 4, 6) \
  X(File_write, 5, 1, 3) X(File_write_all, 5, 1, 3) X(File_write_at, 6, 2, 4) X(File_write_at_all, 6, 2, 4) \
  X(File_write_shared, 5, 1, 3) X(File_write_ordered, 5, 1, 3) X(File_iwrite, 5, 1, 3) X(File_iwrite_all, 5, 1, 3) \
  X(File_iwrite_at, 6, 2, 4) X(File_iwrite_at_all, 6, 2, 4) X(File_iwrite_shared, 5, 1, 3) \
  X(File_write_all_begin, 4, 1, 3) X(File_write_at_all_begin, 5, 2, 4) X(File_write_ordered_begin, 4, 1, 3)

/// The other collective calls on a file, as X(name, number of parameters).
#define EBB_MPI_FILE_COLLECTIVES(X) \
  X(File_read_all, 5) X(File_read_at_all, 6) X(File_read_ordered, 5) X(File_iread_all, 5) X(File_iread_at_all, 6) \
  X(File_read_all_begin, 4) X(File_read_at_all_begin, 5) X(File_read_ordered_begin, 4) X(File_preallocate, 2) \
  X(File_seek_shared, 3) X(File_set_atomicity, 2) X(File_set_info, 2) X(File_set_size, 2) X(File_set_view, 6) \
  X(File_sync, 1)

/// The one-sided calls without a derivative that read another rank's memory, as X(name, position of the datatype).
#define EBB_MPI_FETCHES(X) X(Rget, 2) X(Get_accumulate, 5) X(Rget_accumulate, 5) X(Fetch_and_op, 2)

/// The calls that move no data, as X(start of the name).
#define EBB_MPI_BOOKKEEPING(X) \
  X(Abort) X(Barrier) X(Buffer_) X(Cancel) X(Cart) X(Comm_) X(Dims_create) X(Dist_graph_) X(Err) X(Finalized) \
  X(Get_count) X(Get_elements) X(Get_processor_name) X(Get_version) X(Graph) X(Group_) X(Ibarrier) X(Improbe) X(Info_) \
  X(Initialized) X(Intercomm_) X(Iprobe) X(Mprobe) X(Op_) X(Pack_size) X(Probe) X(Query_thread) X(Request_free) \
  X(Test_cancelled) X(Topo_test) X(Type_) X(Wtick) X(Wtime) \
  X(File_close) X(File_delete) X(File_get_) X(File_open) X(File_preallocate) X(File_seek) X(File_set_) X(File_sync) \
  X(Win_complete) X(Win_flush) X(Win_get_group) X(Win_lock) X(Win_post) X(Win_set_errhandler) X(Win_set_info) \
  X(Win_set_name) X(Win_start) X(Win_sync) X(Win_test) X(Win_unlock) X(Win_wait)

// clang-format on
