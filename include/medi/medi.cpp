// MeDiPack has programs include this file once. Ebb's counterpart is a library: link with -lebb_mpi, or -lebb_mpich.
#include <medi/medi.hpp>
