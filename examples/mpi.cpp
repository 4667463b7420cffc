// A fit over rows that are spread across MPI ranks. It prints the same digits on any number:
//   mpirun -n 3 build/examples/mpi

#include <cstddef>
#include <cstdio>
#include <vector>

#include <isograd/mpi.hpp>

namespace {

void fit_across(const isograd::mpi::Ranks& ranks) {
  const isograd::Engine engine({.threads = ranks.threads()});

  // Each rank makes its own rows of y = 3x + 2, with a wobble. Any split gives the same answer.
  const auto [first, count] = ranks.share(1'000'000);
  std::vector<double> x;
  std::vector<double> y;
  for (std::size_t row = first; row < first + count; ++row) {
    x.push_back(static_cast<double>(row % 1000));
    y.push_back(3 * x.back() + 2 + static_cast<double>(row % 7) - 3);
  }
  const isograd::mpi::DistributedData data(engine, ranks,
                                           isograd::DatasetView<double>::row_major(x, y, 1));

  const isograd::Model model = isograd::fit(engine, data).model();
  if (ranks.rank() == 0) {
    std::printf("y = %.17g x + %.17g\n", model.coefficients[0], model.intercept.value_or(0));
  }
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const isograd::mpi::Ranks ranks(MPI_COMM_WORLD);
  int code = 0;
  try {
    // If one rank throws, all do, with the same message.
    ranks.together([&] { fit_across(ranks); });
  } catch (const std::exception& error) {
    if (ranks.rank() == 0) {
      std::fprintf(stderr, "%s\n", error.what());
    }
    code = 1;
  }
  MPI_Finalize();
  return code;
}
