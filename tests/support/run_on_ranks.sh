#!/usr/bin/env bash
# run_on_ranks.sh COUNT PROGRAM [ARGUMENT...]: mpirun on this host alone, with more ranks than cores if need be.
# Open MPI itself leaks.
export ASAN_OPTIONS=detect_leaks=0
# A rank that yields its core to another test's compiler waits a whole time slice for each message. So ranks that must
# share cores anyway all stay on the present one, where they yield to each other.
if (($1 > $(nproc))); then
  taskset --cpu-list --pid "$(cut -d ' ' -f 39 /proc/self/stat)" $$ >/dev/null
fi
if [[ ${EBB_TEST_MPI:-} == mpich ]]; then
  MPIEXEC_TIMEOUT=300 UCX_TLS=self,posix exec mpirun.mpich -launcher fork -n "$@"
fi
exec mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 300 --mca pml ob1 --mca btl self,vader \
  --mca btl_vader_single_copy_mechanism none --mca osc sm,pt2pt --mca mpi_yield_when_idle 1 -n "$@"
