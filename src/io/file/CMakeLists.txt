target_sources(isograd_io PRIVATE archive_reader.cpp gzip_reader.cpp signature.cpp unpack.cpp)
