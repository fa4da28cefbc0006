#include "agent/executor/fresh/lasting_name.hpp"

#include <algorithm>
#include <boost/uuid/name_generator_sha1.hpp>

#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"

namespace stoker::executor::fresh {

// Not by OpenSSL, whose set-up would cost each job a millisecond.
std::string lasting_name(std::string label, const std::string& text) {
  constexpr std::size_t kLongestLabel = 24;
  std::erase_if(label, [](char c) { return !is_letter(c) && !is_digit(c); });
  const auto id = boost::uuids::name_generator_sha1(boost::uuids::ns::url())(text);
  return concat(to_lower(label.substr(0, kLongestLabel)), "-",
                to_hex(std::string(id.begin() + 7, id.end())));
}

}  // namespace stoker::executor::fresh
