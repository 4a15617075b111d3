cmake_minimum_required(VERSION 3.16)
project(app CXX)

find_package(voxslab 99 QUIET)
if(voxslab_FOUND)
  message(FATAL_ERROR "A version that does not exist was found")
endif()
find_package(voxslab 0.1 REQUIRED) # As a project of the first release asks.
find_package(voxslab QUIET COMPONENTS nonsense)
if(voxslab_FOUND)
  message(FATAL_ERROR "A component that does not exist was found")
endif()
find_package(voxslab ${VERSION} REQUIRED COMPONENTS io job gl mpi static)

add_compile_definitions(WITH_ADDONS)
add_executable(app-shared app.cpp)
target_link_libraries(app-shared voxslab::job voxslab::gl)
add_executable(app-static app.cpp)
target_link_libraries(app-static voxslab::job_static voxslab::gl_static)

set(MPI_CXX_SKIP_MPICXX TRUE)
find_package(MPI REQUIRED)
add_executable(ranks ranks.cpp)
target_link_libraries(ranks voxslab::mpi MPI::MPI_CXX)
