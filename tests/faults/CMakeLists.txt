find_package(TBB REQUIRED)

isograd_add_tests(faults caller_test.cpp)
target_link_libraries(faults_tests PRIVATE TBB::tbb)

# A program of its own, since it replaces operator new.
isograd_add_tests(allocation allocation_test.cpp)
