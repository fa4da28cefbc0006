#include "agent/diagnosis/usual_lines.hpp"

#include <algorithm>

#include "common/text/text.hpp"

namespace stoker::diagnosis {
namespace {

// A short number that stands alone may be a status or a count, and so may be all that differs
// between success and failure.
bool varies(std::string_view word) {
  constexpr std::size_t kLongestStatus = 3;
  return std::ranges::any_of(word, is_digit) &&
         (word.size() > kLongestStatus || !std::ranges::all_of(word, is_digit));
}

// FNV-1a, of the words that do not vary.
std::uint64_t fingerprint(std::string_view line) {
  const auto is_in_word = [](char c) {
    return is_letter(c) || is_digit(c) || c == '.' || c == ':' || c == '#' || c == '-';
  };
  std::uint64_t hash = 0xcbf29ce484222325;
  while (!line.empty()) {
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(line, is_in_word) - line.begin());
    const auto word = line.substr(0, std::max<std::size_t>(length, 1));
    line.remove_prefix(word.size());
    // Of a word that varies, the letters that no hexadecimal number has still count.
    const bool is_variable = varies(word);
    for (const char c : word) {
      if (is_space(c) || (is_variable && (c < 'g' || c > 'z'))) continue;
      hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    }
  }
  return hash;
}

}  // namespace

void UsualLines::add(std::string_view line) {
  ++lines_;
  bytes_ += line.size();
  if (line.starts_with("##[group]Run ")) heading_ = hashes_.size();
  if (line == "##[endgroup]") heading_.reset();
  // A heading quotes the script, with messages that the run never printed.
  if (heading_ && line.starts_with("shell: ")) hashes_.resize(*heading_);
  hashes_.push_back(fingerprint(line));
  is_sorted_ = false;
}

bool UsualLines::has(std::string_view line) {
  if (hashes_.empty()) return false;
  if (!is_sorted_) std::ranges::sort(hashes_);
  is_sorted_ = true;
  return std::ranges::binary_search(hashes_, fingerprint(line));
}

}  // namespace stoker::diagnosis
