target_sources(isograd PRIVATE
  arena_pool.cpp
  buffer.cpp
  engine.cpp
  isa.cpp
  parallel.cpp
  resource_limits.cpp
  scratch.cpp
  thread_probe.cpp
  tree.cpp)
