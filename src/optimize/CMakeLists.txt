target_sources(isograd PRIVATE
  asymptote.cpp curvature.cpp descent.cpp diagnosis.cpp examination.cpp line_search.cpp minimize.cpp
  names.cpp objective.cpp path.cpp penalty.cpp problem.cpp schedule.cpp searcher.cpp settings.cpp
  trajectory.cpp update_rule.cpp vectors.cpp)
