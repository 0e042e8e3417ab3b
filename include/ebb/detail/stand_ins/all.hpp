// Includes all the stand-ins. detail/stand_ins/adaptor.hpp explains what a stand-in is.
#pragma once

#include <ebb/detail/stand_ins/armadillo.hpp>
#include <ebb/detail/stand_ins/blas.hpp>
#include <ebb/detail/stand_ins/eigen.hpp>
#include <ebb/detail/stand_ins/eigen_deflation.hpp>
#include <ebb/detail/stand_ins/eigen_general_spectra.hpp>
#include <ebb/detail/stand_ins/eigen_iterations.hpp>
#include <ebb/detail/stand_ins/eigen_kernels.hpp>
#include <ebb/detail/stand_ins/eigen_spectra.hpp>
#include <ebb/detail/stand_ins/fftw.hpp>
#include <ebb/detail/stand_ins/lapack.hpp>
#include <ebb/detail/stand_ins/lapack_bands.hpp>
#include <ebb/detail/stand_ins/lapack_checked.hpp>
#include <ebb/detail/stand_ins/lapack_spectra.hpp>
#include <ebb/detail/stand_ins/odeint.hpp>
#include <ebb/detail/stand_ins/root_finders.hpp>
#include <ebb/detail/stand_ins/searches.hpp>
#include <ebb/detail/stand_ins/special_functions.hpp>
#include <ebb/detail/stand_ins/threads.hpp>
