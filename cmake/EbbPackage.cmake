# The Debian package, which scripts/package builds.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME ebb)
set(CPACK_PACKAGE_CONTACT "The Ebb project")
set(CPACK_PACKAGE_DESCRIPTION
    "Ebb compiles exact derivatives of ordinary C and C++, from gradients to
sparse Hessians. This package has the compilers ebb++ and ebbcc, their Clang
plugin and link step, the headers, the runtime and MPI libraries, and the
manual.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# The plugin links to nothing, so dpkg-shlibdeps cannot see that it needs this series of Clang.
math(EXPR next_minor "${LLVM_VERSION_MINOR} + 1")
set(clang clang-${EBB_CLANG_MAJOR})
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "${clang} (>= 1:${EBB_CLANG_MAJOR}.${LLVM_VERSION_MINOR}), ${clang} (<< 1:${EBB_CLANG_MAJOR}.${next_minor})")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "clangd-${EBB_CLANG_MAJOR}, clang-tools-${EBB_CLANG_MAJOR}, libomp-${EBB_CLANG_MAJOR}-dev, libopenmpi-dev | libmpich-dev")
include(CPack)
