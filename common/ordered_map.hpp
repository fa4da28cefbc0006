#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/text/text.hpp"

namespace stoker {

enum class KeyCase : std::uint8_t { ignored, exact };

// String keys in insertion order. A key keeps the spelling and place of its first insertion.
template <class Mapped>
class OrderedMap {
 public:
  using Entry = std::pair<std::string, Mapped>;

  OrderedMap() = default;
  explicit OrderedMap(KeyCase key_case) : key_case_(key_case) {}
  OrderedMap(std::initializer_list<Entry> entries) {
    for (const auto& [key, value] : entries) set(key, value);
  }

  [[nodiscard]] const Mapped* find(std::string_view key) const {
    const auto at = index_of(key);
    return at < entries_.size() ? &entries_[at].second : nullptr;
  }
  [[nodiscard]] bool contains(std::string_view key) const { return find(key) != nullptr; }
  // The value, or an empty one.
  [[nodiscard]] const Mapped& get(std::string_view key) const {
    static const Mapped kEmpty{};
    const auto* found = find(key);
    return found != nullptr ? *found : kEmpty;
  }

  void set(std::string_view key, Mapped value) {
    if (const auto at = index_of(key); at < entries_.size()) {
      entries_[at].second = std::move(value);
    } else {
      entries_.emplace_back(std::string(key), std::move(value));
      extend_index();
    }
  }
  void set_all(const OrderedMap& other) {
    for (const auto& [key, value] : other) set(key, value);
  }
  void erase(std::string_view key) {
    const auto at = index_of(key);
    if (at == entries_.size()) return;
    entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(at));
    index_.clear();
    extend_index();
  }

  [[nodiscard]] Strings keys() const {
    Strings keys;
    for (const auto& entry : entries_) keys.push_back(entry.first);
    return keys;
  }
  [[nodiscard]] KeyCase key_case() const { return key_case_; }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

 private:
  // Most maps are small and often copied, and for those a scan beats an index.
  static constexpr std::size_t kIndexFrom = 128;

  [[nodiscard]] std::string folded(std::string_view key) const {
    return key_case_ == KeyCase::exact ? std::string(key) : to_upper(key);
  }

  [[nodiscard]] std::size_t index_of(std::string_view key) const {
    if (!index_.empty()) {
      const auto found = index_.find(folded(key));
      return found == index_.end() ? entries_.size() : found->second;
    }
    for (std::size_t at = 0; at < entries_.size(); ++at) {
      const auto& known = entries_[at].first;
      if (key_case_ == KeyCase::exact ? known == key : equals_ignoring_case(known, key)) return at;
    }
    return entries_.size();
  }

  void extend_index() {
    if (entries_.size() < kIndexFrom) return;
    for (auto at = index_.size(); at < entries_.size(); ++at) {
      index_.emplace(folded(entries_[at].first), at);
    }
  }

  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::size_t> index_;
  KeyCase key_case_ = KeyCase::ignored;
};

using StringMap = OrderedMap<std::string>;

}  // namespace stoker
