cmake_minimum_required(VERSION 4.4)
project(skua LANGUAGES CXX)

set(SKUA_ENV "" CACHE PATH "The environment made from environment.yml")
set(SKUA_CACHE "" CACHE PATH "A folder outside the checkout, shared by all clones")
set(SKUA_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_LINKER_TYPE MOLD)
set(CMAKE_BUILD_RPATH ${SKUA_ENV}/lib)
list(APPEND CMAKE_PREFIX_PATH ${SKUA_ENV})

# Fused multiply-add would change the last bit of results that Trino computes in two steps.
set(flags -std=gnu++23 -pthread -ffp-contract=off -fno-math-errno -DNDEBUG -DFMT_SHARED)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # AVX2 is the floor; Highway picks AVX-512 at run time.
  list(APPEND flags -march=x86-64-v3 -maes -mpclmul)
endif()
if(SKUA_SANITIZE)
  list(APPEND flags -O1 -gline-tables-only -fsanitize=${SKUA_SANITIZE} -fno-sanitize-recover=all -DNDEBUG_SANITIZER
       -DSKUA_SANITIZE -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${SKUA_SANITIZE})
else()
  list(APPEND flags -O2)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # At -O2, GCC vectorizes only loops whose length it knows.
  list(APPEND flags -fvect-cost-model=dynamic)
  # mold cannot read the linker script through which GCC would add it.
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -fno-link-libatomic")
  # GCC takes the bare pointer that fmt writes to for an empty array.
  set_source_files_properties(src/types/number_text.cpp PROPERTIES COMPILE_OPTIONS -Wno-array-bounds)
endif()
include(cmake/precompile.cmake)
skua_precompile(precompiled ${flags})
add_compile_options(${flags} ${precompiled} -Wall -Wextra -Werror -Wno-missing-field-initializers)
add_link_options(-pthread -Wl,--as-needed)
link_directories(${SKUA_ENV}/lib)
include_directories(src)
include_directories(SYSTEM ${SKUA_ENV}/include)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "src/cli/main\\.cpp$")
add_library(skua_engine STATIC ${sources})
find_package(absl REQUIRED)
target_link_libraries(
  skua_engine
  PUBLIC absl::flat_hash_map absl::random_random absl::strings absl::time
         arrow arrow_flight arrow_flight_sql aws-cpp-sdk-core boost_url crypto curl edit fmt gpr grpc grpc++ hwy isal
         orc parquet pcre2-8 pq roaring simdjson spdlog sqlite3 ssl thrift utf8proc z zstd)
if(NOT SKUA_SANITIZE)
  target_link_libraries(skua_engine PUBLIC mimalloc)
endif()

add_executable(skua src/cli/main.cpp)
target_compile_definitions(skua PRIVATE SKUA_ZONE_FOLDER="${SKUA_ENV}/share/zoneinfo")
target_link_libraries(skua PRIVATE skua_engine)

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS tests/unit/*.cpp)
add_executable(skua_unit_tests EXCLUDE_FROM_ALL ${unit_tests})
target_include_directories(skua_unit_tests PRIVATE tests/unit)
target_link_libraries(skua_unit_tests PRIVATE skua_engine gtest gtest_main)

# A fuzzer has its own instrumented copy of the sources that it explores, and takes the rest from the engine.
function(skua_fuzzer name)
  file(GLOB explored CONFIGURE_DEPENDS ${ARGN})
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL tests/fuzz/${name}.cpp ${explored})
  # This is what -fsanitize=fuzzer-no-link adds, which the precompiled header would refuse.
  target_compile_options(fuzz_${name} PRIVATE -fsanitize-coverage=inline-8bit-counters,indirect-calls,trace-cmp,pc-table)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE skua_engine)
endfunction()
skua_fuzzer(sql src/sql/*.cpp)
skua_fuzzer(json_path src/functions/json/path*.cpp src/types/json_*.cpp)
skua_fuzzer(date_pattern src/functions/scalar/date_time_pa*.cpp)
skua_fuzzer(avro src/storage/avro/reader.cpp src/connectors/iceberg/avro_reading.cpp src/connectors/iceberg/manifest.cpp)
skua_fuzzer(parquet src/storage/parquet/*reader.cpp src/storage/parquet/page_*.cpp src/storage/parquet/encodings.cpp
            src/storage/parquet/conversion.cpp src/storage/parquet/footer.cpp)
skua_fuzzer(puffin src/connectors/iceberg/puffin.cpp src/connectors/iceberg/theta_sketch.cpp)
