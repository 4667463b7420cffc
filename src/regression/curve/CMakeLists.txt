target_sources(isograd PRIVATE
  bundle.cpp curve_fit.cpp degeneracy.cpp descent.cpp differences.cpp global_search.cpp
  linearisation.cpp marquardt.cpp point_generator.cpp problem.cpp projection.cpp row_sample.cpp
  search.cpp slope_source.cpp)
