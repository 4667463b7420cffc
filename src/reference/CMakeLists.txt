target_sources(isograd PRIVATE reference.cpp)
