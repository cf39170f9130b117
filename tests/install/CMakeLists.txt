cmake_minimum_required(VERSION 3.13)
project(hello C CXX)

find_package(tpe 999 QUIET)
if(tpe_FOUND)
  message(FATAL_ERROR "tpe claims to be version 999")
endif()
find_package(tpe 0.1 REQUIRED)

add_executable(hello-c hello.c)
add_executable(hello-cpp hello.cpp)
target_compile_features(hello-cpp PRIVATE cxx_std_17)
target_link_libraries(hello-c tpe::tpe)
target_link_libraries(hello-cpp tpe::tpe)
