# An object built for one instruction set defines its table and nothing else. The linker could hand
# any other function of it to code that runs on a lesser processor.
execute_process(COMMAND ${NM} --defined-only --extern-only --demangle ${OBJECTS}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
set(table "[0-9a-f]+ [DR] isograd::[a-z0-9_:]+_(table|loops)\n")
if(NOT symbols MATCHES "${table}")
  message(FATAL_ERROR "${OBJECTS} defines no table")
endif()
# These two are the compiler's hooks for exceptions, the same in every object.
set(hooks "[0-9a-f]+ [VW] (DW.ref.__gxx_personality_v0|__clang_call_terminate)\n")
string(REGEX REPLACE "${table}|${hooks}" "" others "${symbols}")
if(others MATCHES "[0-9a-f]+ [A-Za-z] ")
  message(FATAL_ERROR "${OBJECTS} also defines:\n${others}")
endif()
