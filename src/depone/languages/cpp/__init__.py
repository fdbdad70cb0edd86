"""C and C++, with CMake and CTest."""
