if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(isas avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  set(isas neon)
endif()

set(avx2_flags -mavx2 -mfma -mno-avx512f)
set(avx512_flags -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma
                 -mprefer-vector-width=512)

foreach(isa IN LISTS isas)
  add_library(isograd_${isa} OBJECT ${isa}.cpp)
  isograd_compile_options(isograd_${isa})
  target_link_libraries(isograd_${isa} PRIVATE xsimd)
  # Optimised even in a debug build: a function of xsimd's that is not inlined becomes a weak
  # symbol, which code for a lesser processor could end up calling. A test looks for them.
  target_compile_options(isograd_${isa} PRIVATE ${${isa}_flags} -O3)
  target_sources(isograd PRIVATE $<TARGET_OBJECTS:isograd_${isa}>)
endforeach()
