# Run on a finished archive: cmake -DARCHIVE=… -DNM=… -DOBJCOPY=… -P RenameInlineFunctions.cmake
#
# A standard function that is not inlined, such as std::isfinite or std::sort, is a weak symbol, and
# the linker keeps one copy: the user's. Built with -ffast-math, that copy would change our results
# and find no NaN. So the archive's copies get names of their own. Constructors and destructors keep
# theirs, since several share one section group; they do no arithmetic.
execute_process(COMMAND ${NM} --defined-only ${ARCHIVE}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " W _Z(St|NK?R?St|NK?9__gnu_cxx)[A-Za-z0-9_]+" names "${symbols}")
list(REMOVE_DUPLICATES names)
list(FILTER names EXCLUDE REGEX "[CD]I?[012][EIB]|CI[12]")
list(TRANSFORM names REPLACE " W (.+)" "\\1 \\1.isograd\n")
string(JOIN "" renames ${names})

file(WRITE ${ARCHIVE}.renames "${renames}")
execute_process(COMMAND ${OBJCOPY} --redefine-syms=${ARCHIVE}.renames ${ARCHIVE}
                COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE ${ARCHIVE}.renames)
