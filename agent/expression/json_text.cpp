#include "agent/expression/json_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "common/crypto/crypto.hpp"
#include "common/text/unicode.hpp"

namespace stoker::expression {
namespace {

constexpr int kDeepestNesting = 128;
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
constexpr std::string_view kEscapeLetters = "\"\\bfnrt";

void write(std::string& out, const Value& value, std::size_t depth) {
  if (value.is(Value::Kind::null)) {
    out += "null";
  } else if (value.is(Value::Kind::string)) {
    out.append("\"").append(escape_for_json(value.to_string())).append("\"");
  } else if (value.is_primitive()) {
    out += value.to_string();
  } else {
    const std::string_view brackets = value.is(Value::Kind::array) ? "[]" : "{}";
    bool first = true;
    const auto begin_line = [&] {
      out.append(std::exchange(first, false) ? "\n" : ",\n").append(2 * (depth + 1), ' ');
    };
    out += brackets.front();
    for (const auto& item : value.items()) {
      begin_line();
      write(out, item, depth + 1);
    }
    for (const auto& [key, member] : value.members()) {
      begin_line();
      out.append("\"").append(escape_for_json(key)).append("\": ");
      write(out, member, depth + 1);
    }
    if (!first) out.append("\n").append(2 * depth, ' ');
    out += brackets.back();
  }
}

// As in old JavaScript, a whole number that starts with 0 is octal, or with 0x hexadecimal.
std::optional<Value> number_of_word(std::string_view word) {
  if (word.size() > 1 && word.front() == '0' && !contains(".eE", word.substr(1, 1))) {
    const bool is_hex = word[1] == 'x' || word[1] == 'X';
    const auto digits = word.substr(is_hex ? 2 : 1);
    const char* end = digits.data() + digits.size();
    std::uint64_t whole = 0;
    const auto parsed = std::from_chars(digits.data(), end, whole, is_hex ? 16 : 8);
    if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
    return Value(static_cast<double>(static_cast<std::int64_t>(whole)));
  }
  const bool is_decimal = !word.empty() && !word.starts_with('+') &&
                          word.find_first_not_of("0123456789.eE+-") == std::string_view::npos;
  if (!is_decimal && word != "Infinity" && word != "-Infinity" && word != "NaN")
    return std::nullopt;
  const double number = parse_number(word);
  if (std::isnan(number) && word != "NaN") return std::nullopt;
  return Value(number);
}

std::optional<Value> value_of_word(std::string_view word) {
  if (word == "null") return Value();
  if (word == "undefined") return Value("");
  if (word == "true" || word == "false") return Value(word == "true");
  return number_of_word(word);
}

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text), rest_(text) {}

  Result<Value> read_value(int depth) {
    if (depth > kDeepestNesting) return fail("it is nested too deeply");
    if (accept('[')) return read_array(depth + 1);
    if (accept('{')) return read_object(depth + 1);
    if (at_quote()) {
      STOKER_LET(text, read_string());
      return Value(std::move(text));
    }
    // A value that is left out counts as `undefined`.
    if (depth > 0 && rest_.starts_with(',')) return Value("");
    const auto start = rest_;
    const auto value = value_of_word(take_word());
    const bool is_ended = trim_start(rest_) != rest_ || contains(",]})/", rest_.substr(0, 1));
    if (value && is_ended) return *value;
    rest_ = start;
    return fail("expected a value");
  }

 private:
  [[nodiscard]] Error fail(std::string_view why) const {
    return input_error(concat("invalid JSON: ", why, rest_.empty() ? ", but the text ends" : ""))
        .at(position_at(text_, text_.size() - rest_.size()));
  }

  void skip_blanks() {
    for (rest_ = trim_start(rest_); rest_.starts_with("//") || rest_.starts_with("/*");) {
      const auto halves = split_once(rest_.substr(2), rest_[1] == '/' ? "\n" : "*/");
      rest_ = halves ? trim_start(halves->after) : "";
    }
  }

  bool accept(char c) {
    skip_blanks();
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool at_quote() {
    skip_blanks();
    return rest_.starts_with('"') || rest_.starts_with('\'');
  }

  std::string_view take_word() {
    const auto in_word = [](char c) {
      return is_letter(c) || is_digit(c) || contains("_$.+-", {&c, 1});
    };
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, in_word));
    rest_.remove_prefix(word.size());
    return word;
  }

  // The four digits after "\u".
  Result<char32_t> read_code_unit() {
    const auto digits = rest_.substr(0, 4);
    std::uint32_t unit = 0;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16);
    if (parsed.ptr - digits.data() != 4) return fail("expected four hex digits");
    rest_.remove_prefix(4);
    return static_cast<char32_t>(unit);
  }

  Result<> read_escape(std::string& out) {
    if (rest_.empty()) return fail("expected an escape");
    const char letter = rest_.front();
    const auto known = kEscapeLetters.find(letter);
    if (known == std::string_view::npos && !contains("u/'", {&letter, 1})) {
      return fail("unknown escape");
    }
    rest_.remove_prefix(1);
    if (letter != 'u') {
      out += known == std::string_view::npos ? letter : kEscaped[known];
      return success();
    }
    STOKER_LET(unit, read_code_unit());
    if (is_high_surrogate(unit) && rest_.starts_with("\\u")) {
      rest_.remove_prefix(2);
      STOKER_LET(low, read_code_unit());
      unit = join_surrogates(unit, low);
    }
    append_utf8(out, unit);
    return success();
  }

  Result<std::string> read_string() {
    const char quote = rest_.front();
    rest_.remove_prefix(1);
    std::string out;
    while (!rest_.empty()) {
      const char c = rest_.front();
      rest_.remove_prefix(1);
      if (c == quote) return out;
      if (c == '\\') {
        STOKER_TRY(read_escape(out));
      } else {
        out += c;
      }
    }
    return fail("expected a closing quotation mark");
  }

  Result<std::string> read_key() {
    if (at_quote()) return read_string();
    const auto word = take_word();
    if (word.empty()) return fail("expected a key");
    return std::string(word);
  }

  Result<Value> read_array(int depth) {
    Array items;
    while (!accept(']')) {
      STOKER_LET(item, read_value(depth));
      items.push_back(std::move(item));
      if (!accept(',') && !rest_.starts_with(']')) return fail("expected ',' or ']'");
    }
    return Value(std::move(items));
  }

  Result<Value> read_object(int depth) {
    Object members;
    while (!accept('}')) {
      STOKER_LET(key, read_key());
      if (!accept(':')) return fail("expected ':'");
      STOKER_LET(member, read_value(depth));
      members.set(key, std::move(member));
      if (!accept(',') && !rest_.starts_with('}')) return fail("expected ',' or '}'");
    }
    return Value(std::move(members));
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

std::string escape_for_json(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto known = kEscaped.find(text.front());
    const char32_t c = take_character(text).value_or(kReplacementCharacter);
    if (known != std::string_view::npos) {
      out.append("\\").append(kEscapeLetters, known, 1);
    } else if (c < ' ' || c == 0x85 || c == 0x2028 || c == 0x2029) {
      out.append("\\u").append(
          to_hex(std::string{static_cast<char>(c >> 8), static_cast<char>(c)}));
    } else {
      append_utf8(out, c);
    }
  }
  return out;
}

std::string to_json_text(const Value& value) {
  std::string out;
  write(out, value, 0);
  return out;
}

Result<Value> from_json_text(std::string_view text) {
  return Reader(text).read_value(0);
}

}  // namespace stoker::expression
