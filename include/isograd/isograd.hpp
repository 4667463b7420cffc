#pragma once

// The whole core library. File formats are in <isograd/io/…>, in the target isograd::io.

#include <isograd/curve_fit.hpp>
#include <isograd/dataset.hpp>
#include <isograd/derivative.hpp>
#include <isograd/descent.hpp>
#include <isograd/engine.hpp>
#include <isograd/error.hpp>
#include <isograd/fit.hpp>
#include <isograd/gradient.hpp>
#include <isograd/minimize.hpp>
#include <isograd/model.hpp>
#include <isograd/parameters.hpp>
#include <isograd/synthetic.hpp>
