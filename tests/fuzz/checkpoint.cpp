// Any bytes must give an isograd::Error, or a checkpoint that survives a round trip. A checksum
// rejects most mutated files, so the input also corrupts the state of a run, which is then resumed.

#include <array>
#include <vector>

#include <isograd/error.hpp>
#include <isograd/io/model_file.hpp>

#include "support.hpp"

namespace isograd::fuzz {
namespace {

void check_checkpoint_file(std::string_view input) {
  const TemporaryFile file(input);
  Checkpoint checkpoint;
  try {
    checkpoint = io::read_checkpoint(file.get_path());
  } catch (const Error&) {
    return;
  }
  io::write_checkpoint(file.get_path(), checkpoint);
  const Checkpoint copy = io::read_checkpoint(file.get_path());
  require(copy.data_digest == checkpoint.data_digest &&
              copy.options_digest == checkpoint.options_digest && copy.step == checkpoint.step &&
              copy.counters == checkpoint.counters &&
              have_same_bits(copy.numbers, checkpoint.numbers),
          "a round trip keeps the checkpoint");
}

void fit_sample_data(const FitOptions& options) {
  static constexpr std::array x{1.0, 2.0, 2.0, 1.0, 3.0, 5.0, 4.0, 3.0, 5.0, 8.0, 6.0, 2.0};
  static constexpr std::array y{3.1, 4.9, 7.2, 8.8, 11.1, 12.5};
  fit(get_engine(), DatasetView<double>::row_major(x, y, 2), options);
}

// Options with a valid checkpoint to resume from, for each kind of state that a run can have.
std::vector<FitOptions> make_resumable_runs() {
  std::vector<FitOptions> runs(4);
  runs[0].optimizer = Optimizer::lbfgs;
  runs[1].optimizer = Optimizer::adam;
  runs[2].driver = Driver::sgd;
  runs[2].l1 = 0.01;
  runs[3].batch_size = 2;
  runs[3].validation = 0.3;
  for (FitOptions& run : runs) {
    run.epochs = 4;
    FitOptions interrupted = run;
    interrupted.callback = [](const Progress& progress) { return progress.epoch < 2; };
    interrupted.on_checkpoint = [&](const Checkpoint& checkpoint) { run.resume = checkpoint; };
    fit_sample_data(interrupted);
    require(run.resume.has_value(), "an interrupted run saves a checkpoint");
  }
  return runs;
}

// The first byte selects the run. Each later pair is an offset into its state and a mask to XOR.
void check_resume(std::span<const std::uint8_t> input) {
  static const std::vector<FitOptions> runs = make_resumable_runs();
  if (input.empty() || input[0] >= runs.size()) {
    return;
  }
  FitOptions options = runs[input[0]];
  const std::array parts{std::as_writable_bytes(std::span(options.resume->counters)),
                         std::as_writable_bytes(std::span(options.resume->numbers))};
  for (std::size_t index = 1; index + 1 < input.size(); index += 2) {
    const std::span<std::byte> part = parts[index / 2 % 2];
    part[(input[index] + index / 4 * 256) % part.size()] ^= std::byte{input[index + 1]};
  }
  try {
    fit_sample_data(options);
  } catch (const Error&) {
    return;
  }
}

}  // namespace
}  // namespace isograd::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  isograd::fuzz::check_checkpoint_file(isograd::fuzz::view_as_text(data, size));
  isograd::fuzz::check_resume({data, size});
  return 0;
}
