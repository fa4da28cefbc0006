#include "agent/journal/secret_forms.hpp"

#include <algorithm>

#include "agent/expression/json_text.hpp"
#include "agent/journal/masking/visible_text.hpp"
#include "agent/journal/step_markers.hpp"
#include "common/crypto/crypto.hpp"
#include "common/http/url.hpp"

namespace stoker::journal {
namespace {

using Forms = std::vector<SecretForm>;

// A shorter fragment would hide ordinary words, and gives little away.
constexpr std::size_t kShortestFragment = 6;
constexpr std::size_t kShortestEscaped = 4;
constexpr std::size_t kShortestInHex = 8;
constexpr std::size_t kShortestLoneLine = 16;
// Longer secrets do without the rarer forms, which would multiply the memory that they take.
constexpr std::size_t kLongestInAllForms = 4096;

void add_fragment(Forms& forms, std::string_view fragment) {
  if (fragment.size() >= kShortestFragment) forms.push_back({std::string(fragment)});
}

// `sure` is how many of its characters the bytes after the secret have no part in.
void add_base64_text(Forms& forms, const std::string& encoded, std::size_t sure) {
  const bool has_signs = encoded.find_first_of("+/") != std::string::npos;
  forms.push_back({encoded});
  if (sure < kShortestFragment) return;
  forms.push_back({encoded.substr(0, sure), has_signs, true});
  if (has_signs)
    add_base64_text(forms, replace_all(replace_all(encoded, "+", "-"), "/", "_"), sure);
}

// Inside a longer text, a group of three bytes starts at one of the secret's first three.
void add_base64(Forms& forms, std::string_view secret) {
  for (std::size_t shift = 0; shift < std::min<std::size_t>(secret.size(), 3); ++shift)
    add_base64_text(forms, to_base64(secret.substr(shift)), (secret.size() - shift) * 4 / 3);
}

// The later lines of `base64` and `openssl`, for when `tail` or `grep` shows one without the first.
void add_lone_lines(Forms& forms, std::string_view secret) {
  const auto encoded = to_base64(secret).substr(0, secret.size() * 4 / 3);
  for (const std::size_t width : {64U, 76U}) {
    for (auto at = width; at + kShortestLoneLine <= encoded.size(); at += width)
      forms.push_back({encoded.substr(at, width)});
  }
}

// A secret that is base64 already, and may be decoded and encoded again.
void add_rewrapped(Forms& forms, std::string_view secret) {
  constexpr std::size_t kNarrowestLine = 60;
  const auto text = secret.substr(0, secret.find_last_not_of('=') + 1);
  const auto is_code = [](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '/'; };
  if (text.size() > kNarrowestLine && !text.starts_with('/') && std::ranges::all_of(text, is_code))
    forms.push_back({std::string(text), false, true});
}

void add_hex(Forms& forms, std::string_view secret) {
  if (secret.size() < kShortestInHex) return;
  const auto hex = to_hex(secret);
  forms.push_back({hex, false, true});
  forms.push_back({to_upper(hex), false, true});
}

// Linux keeps so much of a process's name, and it is shown in brackets.
void add_process_name(Forms& forms, std::string_view secret) {
  constexpr std::size_t kLongestName = 15;
  if (secret.size() > kLongestName)
    forms.push_back({concat("(", secret.substr(0, kLongestName), ")")});
}

// What is left of it after `echo "::error::$SECRET"`.
std::string as_command_data(std::string_view secret) {
  return replace_all(replace_all(replace_all(secret, "%0D", "\r"), "%0A", "\n"), "%25", "%");
}

std::string escape_for_xml(std::string_view text) {
  auto out = replace_all(text, "&", "&amp;");
  out = replace_all(replace_all(out, "<", "&lt;"), ">", "&gt;");
  return replace_all(replace_all(out, "\"", "&quot;"), "'", "&apos;");
}

// PowerShell's error messages break a command line at an ampersand and colour what follows.
void add_powershell_halves(Forms& forms, std::string_view secret) {
  if (const auto at = secret.find("&+"); at != std::string_view::npos) {
    add_fragment(forms, secret.substr(0, at + 2));
    add_fragment(forms, secret.substr(std::min(at + 3, secret.size())));
  } else if (const auto last = secret.rfind('&'); last != std::string_view::npos) {
    add_fragment(forms, secret.substr(0, last + 1));
    add_fragment(forms, secret.substr(last + 1));
  }
}

// Those of the official runner. They hold for a secret of any length.
void add_quoted(Forms& forms, std::string_view secret) {
  constexpr std::size_t kShortestQuoted = 9;
  forms.push_back({replace_all(secret, "\"", "\\\"")});
  forms.push_back({replace_all(secret, "'", "''")});
  forms.push_back({expression::escape_for_json(secret)});
  forms.push_back({http::percent_encode(secret)});
  forms.push_back({escape_for_xml(secret)});
  add_powershell_halves(forms, secret);
  if (secret.size() >= kShortestQuoted && secret.starts_with('"') && secret.ends_with('"'))
    forms.push_back({std::string(secret.substr(1, secret.size() - 2)), true});
}

}  // namespace

std::vector<SecretForm> forms_of(std::string_view secret) {
  Forms forms;
  forms.push_back({std::string(secret), secret.size() >= kShortestEscaped});
  if (!std::ranges::all_of(secret, [](char c) { return is_letter(c) || is_digit(c); })) {
    add_quoted(forms, secret);
    std::string buffer;
    forms.push_back({std::string(without_step_markers(secret, buffer))});
    add_fragment(forms, as_command_data(secret));
    // A line with colours is searched without its control characters, the secret's own too.
    if (masking::VisibleText visible; visible.read(secret)) add_fragment(forms, visible.text());
  }
  add_base64(forms, secret);
  add_rewrapped(forms, secret);
  add_process_name(forms, secret);
  if (secret.size() <= kLongestInAllForms) {
    add_lone_lines(forms, secret);
    add_hex(forms, secret);
    // As in a JSON Web Token or a Kubernetes secret.
    if (const auto in_json = expression::escape_for_json(secret); in_json != secret)
      add_base64(forms, in_json);
  }
  return forms;
}

}  // namespace stoker::journal
