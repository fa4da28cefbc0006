#include "common/text/regex.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "common/text/text.hpp"

namespace stoker {
namespace {

constexpr std::uint32_t kMatchLimit = 1'000'000;
constexpr std::uint32_t kHeapLimitKib = 4096;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

std::string describe(int code) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

// ECMAScript reads the hyphen in [\w-.] as itself. PCRE2 takes it for a bad range.
std::string escape_hyphens_beside_classes(std::string_view pattern) {
  const auto starts_with_class = [](std::string_view text) {
    return text.size() > 1 && text[0] == '\\' && contains("wWdDsS", text.substr(1, 1));
  };
  std::string out;
  bool after_class = false;
  while (!pattern.empty()) {
    const auto token = pattern.substr(0, pattern.front() == '\\' ? 2 : 1);
    pattern.remove_prefix(token.size());
    if (token == "-" && (after_class || starts_with_class(pattern))) out += '\\';
    out += token;
    after_class = starts_with_class(token);
  }
  return out;
}

}  // namespace

struct Regex::State {
  Owned<pcre2_code> code{nullptr, pcre2_code_free};
  Owned<pcre2_match_data> match{nullptr, pcre2_match_data_free};
  Owned<pcre2_match_context> limits{pcre2_match_context_create(nullptr), pcre2_match_context_free};
  std::string_view text;
};

Regex::Regex(std::unique_ptr<State> state) : state_(std::move(state)) {}
Regex::Regex(Regex&&) noexcept = default;
Regex& Regex::operator=(Regex&&) noexcept = default;
Regex::~Regex() = default;

Result<Regex> Regex::compile(std::string_view pattern) {
  constexpr std::uint32_t kOptions = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_ALT_BSUX |
                                     PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF;
  const auto source = escape_hyphens_beside_classes(pattern);
  int code = 0;
  PCRE2_SIZE offset = 0;
  auto state = std::make_unique<State>();
  state->code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                                  kOptions, &code, &offset, nullptr));
  if (!state->code) {
    return input_error(
        concat("Invalid pattern '", pattern, "' at offset ", offset, ": ", describe(code)));
  }
  pcre2_jit_compile(state->code.get(), PCRE2_JIT_COMPLETE);  // Without it, matching is just slower.
  state->match.reset(pcre2_match_data_create_from_pattern(state->code.get(), nullptr));
  pcre2_set_match_limit(state->limits.get(), kMatchLimit);
  pcre2_set_heap_limit(state->limits.get(), kHeapLimitKib);
  return Regex(std::move(state));
}

Result<bool> Regex::search(std::string_view text, std::size_t from) {
  state_->text = text.empty() ? "" : text;  // PCRE2 refuses a null subject.
  const auto match = [&](std::uint32_t options) {
    return pcre2_match(state_->code.get(), reinterpret_cast<PCRE2_SPTR>(state_->text.data()),
                       text.size(), from, options, state_->match.get(), state_->limits.get());
  };
  int code = match(0);
  if (code == PCRE2_ERROR_JIT_STACKLIMIT) code = match(PCRE2_NO_JIT);
  if (code >= 0 || code == PCRE2_ERROR_NOMATCH) return code >= 0;
  return input_error(describe(code));
}

std::string_view Regex::group(std::size_t number) const {
  if (number > group_count()) return {};
  const auto* bounds = pcre2_get_ovector_pointer(state_->match.get()) + 2 * number;
  if (bounds[0] == PCRE2_UNSET || bounds[1] < bounds[0]) return {};
  return state_->text.substr(bounds[0], bounds[1] - bounds[0]);
}

std::size_t Regex::group_count() const {
  return pcre2_get_ovector_count(state_->match.get()) - 1;
}

}  // namespace stoker
