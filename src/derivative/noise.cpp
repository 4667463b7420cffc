// Roughness is what a polynomial leaves unexplained (Moré and Wild, "Estimating computational
// noise", 2011). It may be rounding, which a derivative must step over, or a fine feature, which it
// must resolve. Rounding is made of jumps, so it alone survives any magnification.

#include "derivative/noise.hpp"

#include <array>
#include <cstddef>

namespace isograd::differences {
namespace {

// Uneven, so that no period and no grid of rounded values lines up with them.
constexpr std::array offsets{-1.0,      -0.8137219, -0.5772157, -0.4142136, -0.1830127, 0.0,
                             0.2113249, 0.3819660,  0.6224593,  0.7853982,  0.9714045};
constexpr std::size_t count = offsets.size();
constexpr std::size_t middle = count / 2;
constexpr std::size_t order = 5;

constexpr double first_width = 0.7390851332151607 * 0x1p-10;
constexpr double zoom = 32;

struct Probe {
  std::array<double, count> points{};
  std::array<double, count> values{};

  bool finite(std::size_t first, std::size_t last) const {
    return std::all_of(values.begin() + first, values.begin() + last,
                       [](double value) { return std::isfinite(value); });
  }

  double size() const {
    const auto [low, high] = std::ranges::minmax(values);
    return std::max(-low, high);
  }

  double spread() const {
    const auto [low, high] = std::ranges::minmax(values);
    return high - low;
  }

  // Whether the values repeat on both sides, as on the treads of a staircase.
  bool flat() const {
    const auto repeats = [&](std::size_t first, std::size_t last) {
      const auto* end = values.data() + last;
      return std::adjacent_find(values.data() + first, end) != end;
    };
    return repeats(0, middle + 1) && repeats(middle, count);
  }
};

// Side 0 lies around x, and sides 1 and −1 begin at it.
Probe sample(const Curve& curve, double width, int side) {
  Probe probe;
  for (std::size_t index = 0; index < count; ++index) {
    const double offset = side == 0 ? offsets[index] : side * (offsets[index] + 1) / 2;
    probe.points[index] = curve.x + offset * width;
    probe.values[index] = offset == 0 ? curve.value : curve.function(probe.points[index]);
  }
  return probe;
}

Probe sample_in_domain(const Curve& curve, double width) {
  const Probe probe = sample(curve, width, 0);
  const bool below = probe.finite(0, middle);
  const bool above = probe.finite(middle, count);
  return below == above ? probe : sample(curve, width, above ? 1 : -1);
}

// The largest fifth divided difference, scaled so that noise of deviation σ gives each a deviation
// σ.
double roughness(const Probe& probe, double width) {
  double largest = 0;
  for (std::size_t first = 0; first + order < count; ++first) {
    double sum = 0;
    double squares = 0;
    for (std::size_t index = first; index <= first + order; ++index) {
      double product = 1;
      for (std::size_t other = first; other <= first + order; ++other) {
        product *= other == index ? 1 : 8 * ((probe.points[index] - probe.points[other]) / width);
      }
      sum += (probe.values[index] - probe.values[first]) / product;
      squares += 1 / (product * product);
    }
    largest = std::max(largest, std::abs(sum) / std::sqrt(squares));
  }
  return largest;
}

// Halves the stretch between two of a probe's points again and again, keeping the half that bends
// most. True if a bend of at least `least` is still there when the stretch cannot be halved,
// which proves nothing unless it could be halved many times.
bool survives(const Curve& curve, const Probe& probe, std::size_t from, std::size_t to,
              double least) {
  struct Point {
    double x;
    double y;
  };
  const auto between = [&](const Point& left, const Point& right) {
    const double x = left.x + (right.x - left.x) / 2;
    return Point{x, curve.function(x)};
  };
  const auto bend = [](const Point* three) {
    const double share = (three[1].x - three[0].x) / (three[2].x - three[0].x);
    return std::abs((three[1].y - three[0].y) - share * (three[2].y - three[0].y));
  };
  Point left{probe.points[from], probe.values[from]};
  Point right{probe.points[to], probe.values[to]};
  Point centre = between(left, right);
  const double finest = 4 * epsilon * std::max(std::abs(left.x), std::abs(right.x));
  if (std::abs(right.x - left.x) < 256 * finest) {
    return false;
  }
  // Noise may hide by chance, but not several times running.
  int faint = 0;
  while (std::abs(right.x - left.x) > std::max(finest, std::numeric_limits<double>::min())) {
    const std::array five{left, between(left, centre), centre, between(centre, right), right};
    const Point* sharpest = five.data();
    for (const Point* three : {&five[1], &five[2]}) {
      sharpest = bend(three) > bend(sharpest) ? three : sharpest;
    }
    faint = bend(sharpest) >= least ? 0 : faint + 1;
    if (faint == 4) {
      return false;
    }
    left = sharpest[0];
    centre = sharpest[1];
    right = sharpest[2];
  }
  return faint < 2;
}

Neighbourhood judge(const Curve& curve, const Probe& probe, double width) {
  if (!probe.finite(0, count)) {
    return {.width = width};
  }
  const double rough = roughness(probe, width);
  const double moved_argument = probe.spread() * (std::abs(curve.x) / width) / 2;
  Neighbourhood near{.width = width, .noise = 3 * rough};
  if (rough <= 16 * curve.precision * probe.size()) {
    near.roughness = Roughness::rounding;
  } else if (rough <= std::min(16 * curve.precision * moved_argument, probe.spread() / 256) ||
             rough <= curve.known_noise) {
    near.roughness = Roughness::plausible;
  } else if (survives(curve, probe, 0, middle - 1, rough / 16) &&
             survives(curve, probe, middle + 1, count - 1, rough / 16)) {
    near.roughness = Roughness::proved_noise;
  }
  return near;
}

// Values that repeat hide their rounding, so this widens the probe until they move. It leaves alone
// one whose values repeat at every width.
void widen_past_treads(const Curve& curve, Probe& probe, double& width) {
  Probe wider = probe;
  double trial = width;
  double leap = zoom;
  while (wider.finite(0, count) && wider.flat() && trial < assumed_scale(curve.x) / zoom) {
    trial = std::max(trial * zoom, std::min(trial * leap, first_width));
    leap *= zoom;
    wider = sample_in_domain(curve, trial);
  }
  if (wider.finite(0, count) && !wider.flat()) {
    probe = wider;
    width = trial;
  }
}

Neighbourhood narrow_down(const Curve& curve, double width) {
  const double narrowest =
      std::max(curve.x == 0 ? 0x1p-120 : 0x1p-1060, 16 * epsilon * std::abs(curve.x));
  width = std::max(width, narrowest);
  Probe probe = sample_in_domain(curve, width);
  const double chord = probe.finite(0, count) ? probe.spread() / width : 0;
  widen_past_treads(curve, probe, width);

  Neighbourhood near = judge(curve, probe, width);
  while (width > narrowest &&
         (near.roughness == Roughness::feature || near.roughness == Roughness::plausible)) {
    width = std::max(width / zoom, narrowest);
    probe = sample_in_domain(curve, width);
    // Noise keeps its size in a narrower probe, or hides on a tread.
    if (near.roughness == Roughness::plausible && (!probe.finite(0, count) || probe.flat() ||
                                                   3 * roughness(probe, width) > near.noise / 16)) {
      break;
    }
    near = judge(curve, probe, width);
  }
  near.chord = chord;
  return near;
}

}  // namespace

Neighbourhood survey(const Curve& curve) {
  const double size = std::abs(curve.x);
  const Neighbourhood near = narrow_down(curve, first_width * (size == 0 ? 1 : size));
  // Around a small x, all points may lie on one tread of a term such as exp(x) − 1, while another
  // term moves. Only a wider look shows the stairs.
  if (near.roughness != Roughness::proved_noise && size > 0 && size < 1 / zoom) {
    const Probe probe = sample(curve, first_width, 0);
    const double rough = probe.finite(0, count) ? roughness(probe, first_width) : 0;
    if (rough > 0x1p10 * epsilon * probe.size() && rough < 0x1p-10 * probe.spread()) {
      Neighbourhood far = judge(curve, probe, first_width);
      far.chord = probe.spread() / first_width;
      if (far.roughness == Roughness::proved_noise) {
        return far;
      }
    }
  }
  return near;
}

double noise_at_step(const Curve& curve, const Neighbourhood& near, double step) {
  double noise = near.noise;
  for (const double x : {curve.x - step, curve.x + step}) {
    const Probe probe = sample({curve.function, x, curve.function(x)}, near.width, 0);
    if (probe.finite(0, count)) {
      // Noise grows about as the values do. Roughness beyond that is a feature over there.
      const double most = 4 * near.noise * std::max(1.0, probe.size() / std::abs(curve.value));
      noise = std::max(noise, std::min(4 * roughness(probe, near.width), most));
    }
  }
  return noise;
}

}  // namespace isograd::differences
