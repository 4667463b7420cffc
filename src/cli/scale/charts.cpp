#include "cli/scale/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>

namespace isograd::cli::scale {
namespace {

using Figure = std::function<double(const Run&)>;

constexpr double absent = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t grey = 6;
constexpr std::size_t most_curves = 6;

double gigabytes_per_second(const Run& run) {
  return run.bytes_per_second() / 1e9;
}

// The groups in which `x` takes more than one value, each in order of it.
std::vector<Group> curves(std::span<const Run> runs, const std::vector<Setting>& free,
                          const Figure& x) {
  std::vector<Group> groups = grouped(runs, free);
  for (Group& group : groups) {
    std::ranges::stable_sort(group, {}, [&](const Run* run) { return x(*run); });
  }
  std::erase_if(groups, [&](const Group& group) { return x(*group.front()) == x(*group.back()); });
  return groups;
}

Series series_of(const Group& group, const Figure& x, const Figure& y, Series series) {
  for (const Run* run : group) {
    series.x.push_back(x(*run));
    series.y.push_back(y(*run));
  }
  return series;
}

// For each group: its work, and whatever else tells it from the others.
std::vector<std::string> labels(const std::vector<Group>& groups,
                                const std::vector<Setting>& free) {
  Group firsts;
  for (const Group& group : groups) {
    firsts.push_back(group.front());
  }
  std::vector<Setting> settings = varying(firsts);
  std::erase_if(settings, [&](Setting setting) { return std::ranges::count(free, setting) > 0; });
  if (settings.empty()) {
    settings.push_back(Setting::work);
  }
  std::vector<std::string> texts;
  for (const Run* run : firsts) {
    const std::string text = describe(*run, settings);
    texts.push_back(text.empty() ? value_of(*run, settings.front()) : text);
  }
  return texts;
}

// A work keeps its colour from panel to panel, unless a panel needs more to tell its curves apart.
std::size_t colour_of(const std::vector<Group>& groups, std::size_t place) {
  const auto own = [](const Group& group) {
    return static_cast<std::size_t>(group.front()->workload.work);
  };
  const auto clashes = [&](const Group& group) {
    return own(group) > grey || std::ranges::count(groups, own(group), own) > 1;
  };
  return std::ranges::any_of(groups, clashes) ? place : own(groups[place]);
}

// Keeps as many as a legend has room and colours for, and says so in the title.
void keep_few(std::vector<Group>& groups, Panel& panel) {
  if (groups.size() > most_curves) {
    panel.title += fmt::format(" ({} of {} curves)", most_curves, groups.size());
    groups.resize(most_curves);
  }
}

void add_curves(Panel& panel, std::vector<Group> groups, const std::vector<Setting>& free,
                const Figure& x, const Figure& y, Style style = Style::path) {
  const std::vector<std::string> texts = labels(groups, free);
  keep_few(groups, panel);
  for (std::size_t place = 0; place < groups.size(); ++place) {
    panel.series.push_back(
        series_of(groups[place], x, y,
                  {.label = texts[place], .style = style, .colour = colour_of(groups, place)}));
  }
}

Range from_zero(const Panel& panel) {
  double highest = 0;
  for (const Series& series : panel.series) {
    highest = std::max(highest, extent(series.y).value_or(Range{}).high);
  }
  return {0, 1.06 * highest};
}

Panel speed_up_panel(std::span<const Run> runs) {
  const std::vector<Setting> free{Setting::ranks, Setting::threads};
  const Figure workers = [](const Run& run) { return static_cast<double>(run.workers()); };
  const std::vector<Group> groups = curves(runs, free, workers);
  if (groups.empty()) {
    return {};
  }
  const bool ranked = std::ranges::any_of(runs, [](const Run& run) { return run.ranks > 1; });
  const double fewest = workers(*groups.front().front());
  const double most = workers(*groups.front().back());
  Panel panel{"Parallel speed-up",
              {.label = ranked ? "ranks × threads" : "threads", .whole_numbers = true},
              {.label = "speed-up"},
              {{"ideal", {fewest, most}, {1, most / fewest}, Style::dashed, ink}}};
  const std::vector<Standing> standing = standings(runs);
  add_curves(panel, groups, free, workers, [&](const Run& run) {
    return standing[&run - runs.data()].speed_up.value_or(absent);
  });
  return panel;
}

// Throughput against one setting, with the first curve's read limit and textbook loop.
Panel throughput_panel(std::span<const Run> runs, Setting setting, const Figure& x, Panel panel) {
  std::vector<Group> groups = curves(runs, {setting}, x);
  if (groups.empty()) {
    return {};
  }
  // The other thread counts have a panel of their own.
  const auto workers = [](const Group& group) { return group.front()->workers(); };
  const std::size_t most = workers(*std::ranges::max_element(groups, {}, workers));
  std::erase_if(groups, [&](const Group& group) { return workers(group) < most; });
  panel.x.logarithmic = true;
  add_curves(panel, groups, {setting}, x, gigabytes_per_second);
  const Group& first = groups.front();
  const Figure limit = [](const Run& run) {
    return run.peak_bytes_per_second.value_or(absent) / 1e9;
  };
  const Figure textbook = [](const Run& run) {
    return gigabytes_per_second(run) / run.speed_up_over_textbook().value_or(absent);
  };
  const std::string whose = groups.size() > 1 ? ", " + panel.series.front().label : "";
  panel.series.push_back(
      series_of(first, x, limit, {"read limit" + whose, {}, {}, Style::dashed, ink}));
  panel.series.push_back(
      series_of(first, x, textbook, {"textbook loop" + whose, {}, {}, Style::path, grey}));
  panel.y = {.label = "GB/s", .range = from_zero(panel)};
  return panel;
}

Panel time_panel(std::span<const Run> runs) {
  Panel panel{"Time against rows", {"rows", true}, {"seconds", true}};
  const Figure rows = [](const Run& run) { return static_cast<double>(run.shape.rows); };
  add_curves(panel, grouped(runs, {Setting::rows}), {Setting::rows}, rows,
             [](const Run& run) { return run.timing.median; });
  Series& first = panel.series.front();
  if (first.x.size() > 1) {
    const Range span = extent(first.x).value_or(Range{});
    const double each = first.y.back() / first.x.back();
    panel.series.push_back({"in proportion",
                            {span.low, span.high},
                            {each * span.low, each * span.high},
                            Style::dashed,
                            ink});
  }
  return panel;
}

// Each work on its largest data and most workers, under the highest limits measured beside them.
Panel roofline_panel(std::span<const Run> runs) {
  const std::vector<Setting> free{Setting::scaling, Setting::rows, Setting::ranks,
                                  Setting::threads};
  const auto size = [](const Run* run) { return std::pair(run->workers(), run->bytes()); };
  std::vector<Group> groups;
  for (const Group& group : grouped(runs, free)) {
    const Run* largest = *std::ranges::max_element(group, {}, size);
    const auto same = [&](const Group& other) { return varying({largest, other.front()}).empty(); };
    if (largest->operations_per_second() && largest->share_of_limit() &&
        std::ranges::none_of(groups, same)) {
      groups.push_back({largest});
    }
  }
  if (groups.empty()) {
    return {};
  }
  const Figure rate = [](const Run& run) { return run.operations_per_second().value_or(0) / 1e9; };
  const Figure intensity = [&](const Run& run) { return rate(run) / gigabytes_per_second(run); };
  double bandwidth = 0;
  double peak = 0;
  for (const Group& group : groups) {
    bandwidth = std::max(bandwidth, group.front()->peak_bytes_per_second.value_or(0) / 1e9);
    peak = std::max(peak, group.front()->peak_operations_per_second.value_or(0) / 1e9);
  }
  const double ridge = peak / bandwidth;
  const double left = std::min(0.2, ridge / 2);
  Panel panel{fmt::format("Roofline: {:.0f} GB/s, {:.0f} GFLOP/s", bandwidth, peak),
              {"operations a byte", true},
              {"GFLOP/s", true},
              {{"limit",
                {left, ridge, std::max(32.0, 2 * ridge)},
                {left * bandwidth, peak, peak},
                Style::dashed,
                ink}}};
  add_curves(panel, groups, free, intensity, rate, Style::ring);
  return panel;
}

// Each driver on its most workers.
Panel loss_panel(std::span<const Run> runs) {
  const std::vector<Setting> free{Setting::ranks, Setting::threads};
  std::vector<Group> groups;
  for (const Group& group : grouped(runs, free)) {
    if (const Run* most = std::ranges::max(group, {}, &Run::workers);
        !most->trace.seconds.empty()) {
      groups.push_back({most});
    }
  }
  Panel panel{"Loss against time", {"seconds", true}, {"MSE above the least", true}};
  const std::vector<std::string> texts = labels(groups, free);
  keep_few(groups, panel);
  for (std::size_t place = 0; place < groups.size(); ++place) {
    const Run& run = *groups[place].front();
    Series series{texts[place], run.trace.seconds, run.trace.losses, Style::path,
                  colour_of(groups, place)};
    for (double& loss : series.y) {
      // Closer than this, a descent has arrived, and its last digits would only squash the others.
      loss = std::max(loss - run.least_loss, 1e-7 * run.least_loss);
    }
    panel.series.push_back(std::move(series));
  }
  if (!groups.empty()) {
    Range span{std::numeric_limits<double>::max(), 0};
    for (const Series& series : panel.series) {
      span = {std::min(span.low, series.x[1]), std::max(span.high, series.x.back())};
    }
    const Run& run = *groups.front().front();
    const auto level = [&](const char* label, double loss, std::size_t colour) {
      const double height = loss - run.least_loss;
      panel.series.push_back(
          {label, {span.low, span.high}, {height, height}, Style::dashed, colour});
    };
    level("start", run.trace.losses.front(), grey);
    level("target", run.target_loss, ink);
  }
  return panel;
}

}  // namespace

Chart chart_of(std::span<const Run> runs, const measure::Machine& machine) {
  const Figure megabytes = [](const Run& run) { return run.bytes() / 1e6; };
  const Figure features = [](const Run& run) { return static_cast<double>(run.shape.features); };
  const Figure batch = [](const Run& run) { return static_cast<double>(run.workload.batch_size); };
  Chart chart{
      fmt::format("isograd on {}, {} core{}", machine.processor, machine.cores,
                  machine.cores == 1 ? "" : "s"),
      {speed_up_panel(runs),
       throughput_panel(runs, Setting::rows, megabytes, {"Throughput against size", {"data (MB)"}}),
       throughput_panel(runs, Setting::features, features,
                        {"Throughput against width", {"features"}}),
       throughput_panel(runs, Setting::batch, batch,
                        {"Throughput against batch size", {"rows a batch"}}),
       roofline_panel(runs), loss_panel(runs)}};
  const bool sized = !chart.panels[1].series.empty();
  std::erase_if(chart.panels, [](const Panel& panel) { return panel.series.empty(); });
  if (chart.panels.empty() || (sized && runs.front().sweep == runs.back().sweep)) {
    chart.panels.push_back(time_panel(runs));
  }
  return chart;
}

}  // namespace isograd::cli::scale
