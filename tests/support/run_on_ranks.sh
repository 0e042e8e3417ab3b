#!/usr/bin/env bash
# run_on_ranks.sh COUNT PROGRAM [ARGUMENT...]: mpirun on this host alone, with more ranks than cores if need be.
# Open MPI itself leaks.
export ASAN_OPTIONS=detect_leaks=0
if [[ ${EBB_TEST_MPI:-} == mpich ]]; then
  MPIEXEC_TIMEOUT=300 UCX_TLS=self,posix exec mpirun.mpich -launcher fork -n "$@"
fi
exec mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 300 --mca pml ob1 --mca btl self,vader \
  --mca btl_vader_single_copy_mechanism none --mca osc sm,pt2pt --mca mpi_yield_when_idle 1 -n "$@"
