target_sources(isograd PRIVATE
  basis.cpp conjugate_gradients.cpp coordinates.cpp decimal_rounding.cpp descent_fit.cpp direct.cpp
  elastic_net.cpp exact_fit.cpp fit.cpp gradient.cpp incremental_fit.cpp lasso.cpp moments.cpp
  normal_equations.cpp objectives.cpp outliers.cpp prediction_score.cpp running_moments.cpp
  scoring.cpp settings.cpp sparse_fit.cpp statistics.cpp sums.cpp supervisor.cpp terms.cpp tuning.cpp)
add_subdirectory(curve)
