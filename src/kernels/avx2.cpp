#include "kernels/vector_table.hpp"

const isograd::kernels::Table isograd::kernels::avx2_table = vector_table;
