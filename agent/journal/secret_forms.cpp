#include "agent/journal/secret_forms.hpp"

#include "agent/expression/json_text.hpp"
#include "agent/journal/step_markers.hpp"
#include "common/crypto/crypto.hpp"
#include "common/http/url.hpp"

namespace stoker::journal {
namespace {

// A shorter fragment would hide ordinary words, and gives little away.
constexpr std::size_t kShortestFragment = 6;

void add_fragment(Strings& forms, std::string_view fragment) {
  if (fragment.size() >= kShortestFragment) forms.emplace_back(fragment);
}

// Inside a longer text, a group of three bytes starts at one of the secret's first three.
void add_base64(Strings& forms, std::string_view secret) {
  for (std::size_t shift = 0; shift < std::min<std::size_t>(secret.size(), 3); ++shift) {
    const auto encoded = to_base64(secret.substr(shift));
    // These are the characters that the bytes after the secret have no part in.
    add_fragment(forms, std::string_view(encoded).substr(0, (secret.size() - shift) * 4 / 3));
    forms.push_back(encoded);
  }
}

std::string escape_for_xml(std::string_view text) {
  auto out = replace_all(text, "&", "&amp;");
  out = replace_all(replace_all(out, "<", "&lt;"), ">", "&gt;");
  return replace_all(replace_all(out, "\"", "&quot;"), "'", "&apos;");
}

// PowerShell's error messages break a command line at an ampersand and colour what follows.
void add_powershell_halves(Strings& forms, std::string_view secret) {
  if (const auto at = secret.find("&+"); at != std::string_view::npos) {
    add_fragment(forms, secret.substr(0, at + 2));
    add_fragment(forms, secret.substr(std::min(at + 3, secret.size())));
  } else if (const auto last = secret.rfind('&'); last != std::string_view::npos) {
    add_fragment(forms, secret.substr(0, last + 1));
    add_fragment(forms, secret.substr(last + 1));
  }
}

}  // namespace

Strings forms_of(std::string_view secret) {
  constexpr std::size_t kShortestQuoted = 9;
  Strings forms{std::string(secret),
                replace_all(secret, "\"", "\\\""),
                replace_all(secret, "'", "''"),
                expression::escape_for_json(secret),
                http::percent_encode(secret),
                escape_for_xml(secret)};
  std::string buffer;
  forms.emplace_back(without_step_markers(secret, buffer));
  add_base64(forms, secret);
  add_powershell_halves(forms, secret);
  if (secret.size() >= kShortestQuoted && secret.starts_with('"') && secret.ends_with('"')) {
    forms.emplace_back(secret.substr(1, secret.size() - 2));
  }
  return forms;
}

}  // namespace stoker::journal
