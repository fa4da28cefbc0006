#pragma once

#include "agent/history/stats.hpp"

namespace stoker::cli {

std::string stats_tables(const history::Stats& stats);

}  // namespace stoker::cli
