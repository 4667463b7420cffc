target_sources(isograd PRIVATE
  batches.cpp column_profile.cpp inspect.cpp masked_source.cpp pass.cpp row_order.cpp source.cpp
  synthetic.cpp views.cpp)
