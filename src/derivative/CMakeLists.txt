target_sources(isograd PRIVATE
  adaptive.cpp derivative.cpp hessian.cpp jacobian.cpp noise.cpp quick.cpp settings.cpp
  singularity.cpp)
