isograd_add_tests(measure measure_test.cpp)
target_link_libraries(measure_tests PRIVATE isograd_measure)

# Code built for AVX must define nothing that the linker could hand to baseline code.
foreach(isa IN ITEMS avx2 avx512)
  if(TARGET isograd_loops_${isa})
    add_test(NAME Loops.ShareNoFunctions.${isa}
             COMMAND ${CMAKE_NM} --defined-only $<TARGET_OBJECTS:isograd_loops_${isa}>)
    set_tests_properties(Loops.ShareNoFunctions.${isa} PROPERTIES
      PASS_REGULAR_EXPRESSION "${isa}_loops"
      FAIL_REGULAR_EXPRESSION " [TW] _Z")
  endif()
endforeach()
