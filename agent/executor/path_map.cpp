#include "agent/executor/path_map.hpp"

#include "common/text/text.hpp"

namespace stoker::executor {

void PathMap::add(const Path& outside, std::string inside) {
  entries_.push_back({outside.string(), std::move(inside)});
}

std::string PathMap::inside(std::string_view text) const {
  return translate(text, &Entry::outside, &Entry::inside);
}

std::string PathMap::outside(std::string_view text) const {
  return translate(text, &Entry::inside, &Entry::outside);
}

// The deepest folder wins.
std::string PathMap::translate(std::string_view text, Side from, Side to) const {
  const Entry* best = nullptr;
  for (const auto& entry : entries_) {
    const auto& folder = entry.*from;
    const bool matches =
        text.starts_with(folder) && (text.size() == folder.size() || text[folder.size()] == '/');
    if (matches && (best == nullptr || folder.size() > (best->*from).size())) best = &entry;
  }
  return best == nullptr ? std::string(text) : concat(best->*to, text.substr((best->*from).size()));
}

}  // namespace stoker::executor
