#include "agent/expression/lexer.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace stoker::expression {
namespace {

using Kind = Token::Kind;

bool is_any_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

// Whatever is not understood runs up to the next delimiter, so that an error can quote it whole.
std::string_view word_at(std::string_view rest, bool with_dots) {
  const auto ends_word = [&](char c) {
    return is_space(c) || is_any_of(c, "()[],!<>=&|") || (c == '.' && !with_dots);
  };
  return {rest.begin(), std::find_if(rest.begin() + 1, rest.end(), ends_word)};
}

Token string_at(std::string_view rest) {
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] != '\'') continue;
    if (!rest.substr(i).starts_with("''")) {
      return {Kind::literal, rest.substr(0, i + 1), replace_all(rest.substr(1, i - 1), "''", "'")};
    }
    ++i;
  }
  return {Kind::invalid, rest};
}

Token number_at(std::string_view rest) {
  const auto word = word_at(rest, true);
  const double number = parse_number(word);
  return {std::isnan(number) ? Kind::invalid : Kind::literal, word, number};
}

std::optional<Value> keyword(std::string_view word) {
  if (word == "null") return Value();
  if (word == "true" || word == "false") return Value(word == "true");
  if (word == "NaN" || word == "Infinity") return Value(parse_number(word));
  return std::nullopt;
}

Token name_at(std::string_view rest, bool after_dot) {
  const auto word = word_at(rest, false);
  const auto in_name = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; };
  if (!std::ranges::all_of(word, in_name)) return {Kind::invalid, word};
  if (const auto value = keyword(word); value && !after_dot) return {Kind::literal, word, *value};
  return {Kind::name, word};
}

Token token_at(std::string_view rest, const Token* previous) {
  const char c = rest.front();
  const bool after_symbol = previous == nullptr || previous->kind == Kind::symbol;
  const char last = previous != nullptr && after_symbol ? previous->text.front() : ' ';
  const bool operand_expected = after_symbol && !is_any_of(last, ")]*.");

  if (c == '\'') return string_at(rest);
  if (is_digit(c) || c == '-' || c == '+' || (c == '.' && operand_expected)) return number_at(rest);
  for (const std::string_view pair : {"==", "!=", "<=", ">=", "&&", "||"}) {
    if (rest.starts_with(pair)) return {Kind::symbol, rest.substr(0, 2)};
  }
  if (is_any_of(c, "()[],.*!<>")) return {Kind::symbol, rest.substr(0, 1)};
  return name_at(rest, last == '.');
}

}  // namespace

std::vector<Token> tokenize(std::string_view expression) {
  std::vector<Token> tokens;
  for (auto rest = trim_start(expression); !rest.empty();) {
    tokens.push_back(token_at(rest, tokens.empty() ? nullptr : &tokens.back()));
    rest = trim_start(rest.substr(tokens.back().text.size()));
  }
  return tokens;
}

}  // namespace stoker::expression
