// The names of MPI that <medi/medi.hpp> offers with an A in front. The constants' names start with an underscore, so
// that no macro of the program's, such as MAX, replaces them.
#pragma once

// clang-format off
#define EBB_DETAIL_MPI_TYPES(X) \
  X(Aint) X(Comm) X(Count) X(Errhandler) X(File) X(Group) X(Info) X(Message) X(Offset) X(Op) X(Request) X(Status) \
  X(User_function)

#define EBB_DETAIL_MPI_CONSTANTS(X) \
  X(_SUCCESS) X(_UNDEFINED) X(_ANY_SOURCE) X(_ANY_TAG) X(_PROC_NULL) X(_ROOT) X(_BOTTOM) X(_IN_PLACE) X(_TAG_UB) \
  X(_COMM_WORLD) X(_COMM_SELF) X(_COMM_NULL) X(_COMM_TYPE_SHARED) X(_GROUP_EMPTY) X(_GROUP_NULL) X(_INFO_NULL) \
  X(_REQUEST_NULL) X(_MESSAGE_NULL) X(_STATUS_IGNORE) X(_STATUSES_IGNORE) X(_ORDER_C) X(_ORDER_FORTRAN) \
  X(_IDENT) X(_CONGRUENT) X(_SIMILAR) X(_UNEQUAL) X(_BSEND_OVERHEAD) X(_MAX_PROCESSOR_NAME) X(_MAX_ERROR_STRING) \
  X(_THREAD_SINGLE) X(_THREAD_FUNNELED) X(_THREAD_SERIALIZED) X(_THREAD_MULTIPLE) X(_ERRORS_RETURN) \
  X(_ERRORS_ARE_FATAL) X(_OP_NULL) X(_SUM) X(_PROD) X(_MIN) X(_MAX) X(_MINLOC) X(_MAXLOC) X(_LAND) X(_LOR) X(_LXOR) \
  X(_BAND) X(_BOR) X(_BXOR)

#define EBB_DETAIL_MPI_DATATYPES(X) \
  X(_DATATYPE_NULL) X(_BYTE) X(_PACKED) X(_CHAR) X(_SIGNED_CHAR) X(_UNSIGNED_CHAR) X(_WCHAR) X(_SHORT) \
  X(_UNSIGNED_SHORT) X(_INT) X(_UNSIGNED) X(_LONG) X(_UNSIGNED_LONG) X(_LONG_LONG) X(_LONG_LONG_INT) \
  X(_UNSIGNED_LONG_LONG) X(_FLOAT) X(_DOUBLE) X(_LONG_DOUBLE) X(_C_BOOL) X(_CXX_BOOL) X(_INT8_T) X(_INT16_T) \
  X(_INT32_T) X(_INT64_T) X(_UINT8_T) X(_UINT16_T) X(_UINT32_T) X(_UINT64_T) X(_AINT) X(_COUNT) X(_OFFSET) \
  X(_FLOAT_INT) X(_DOUBLE_INT) X(_LONG_INT) X(_2INT) X(_SHORT_INT) X(_LONG_DOUBLE_INT)

#define EBB_DETAIL_MPI_CALLS(X) \
  X(Init) X(Init_thread) X(Initialized) X(Finalize) X(Finalized) X(Abort) X(Query_thread) X(Is_thread_main) X(Wtime) \
  X(Wtick) X(Get_processor_name) X(Get_version) X(Error_string) X(Error_class) X(Get_address) X(Get_count) \
  X(Comm_rank) X(Comm_size) X(Comm_dup) X(Comm_split) X(Comm_split_type) X(Comm_create) X(Comm_free) X(Comm_group) \
  X(Comm_compare) X(Comm_get_attr) X(Comm_set_errhandler) X(Group_rank) X(Group_size) X(Group_incl) X(Group_excl) \
  X(Group_free) X(Group_translate_ranks) X(Dims_create) X(Cart_create) X(Cart_coords) X(Cart_rank) X(Cart_shift) \
  X(Cart_get) X(Cart_sub) X(Info_create) X(Info_set) X(Info_free) X(Op_create) X(Op_free) X(Type_commit) X(Type_size) \
  X(Type_get_extent) X(Type_get_true_extent) X(Buffer_attach) X(Buffer_detach) \
  X(Send) X(Bsend) X(Rsend) X(Ssend) X(Isend) X(Ibsend) X(Irsend) X(Issend) X(Recv) X(Irecv) X(Mrecv) X(Imrecv) \
  X(Sendrecv) X(Sendrecv_replace) X(Probe) X(Iprobe) X(Mprobe) X(Improbe) X(Send_init) X(Bsend_init) X(Rsend_init) \
  X(Ssend_init) X(Recv_init) X(Start) X(Startall) X(Request_free) X(Cancel) X(Test_cancelled) \
  X(Wait) X(Waitall) X(Waitany) X(Waitsome) X(Test) X(Testall) X(Testany) X(Testsome) \
  X(Barrier) X(Bcast) X(Gather) X(Gatherv) X(Scatter) X(Scatterv) X(Allgather) X(Allgatherv) X(Alltoall) X(Alltoallv) \
  X(Reduce) X(Allreduce) X(Reduce_scatter) X(Reduce_scatter_block) X(Scan) X(Exscan) \
  X(Ibarrier) X(Ibcast) X(Igather) X(Igatherv) X(Iscatter) X(Iscatterv) X(Iallgather) X(Iallgatherv) X(Ialltoall) \
  X(Ialltoallv) X(Ireduce) X(Iallreduce) X(Ireduce_scatter) X(Ireduce_scatter_block) X(Iscan) X(Iexscan)

#define EBB_DETAIL_MPI_CONSTRUCTORS(X) \
  X(Type_dup) X(Type_contiguous) X(Type_vector) X(Type_create_hvector) X(Type_indexed) X(Type_create_hindexed) \
  X(Type_create_indexed_block) X(Type_create_hindexed_block) X(Type_create_subarray) X(Type_create_resized)
// clang-format on
