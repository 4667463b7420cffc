#include "kernels/vector_table.hpp"

const isograd::kernels::Table isograd::kernels::avx512_table = vector_table;
