#include "kernels/vector_table.hpp"

const isograd::kernels::Table isograd::kernels::neon_table = vector_table;
