#include "agent/settings/setting_values.hpp"

#include "common/text/size.hpp"
#include "platform/files.hpp"

namespace stoker::daemon {

Result<> read_duration(Duration& out, std::string_view text) {
  STOKER_LET(duration, parse_duration(text));
  out = duration;
  return success();
}

Result<> read_size(std::uint64_t& out, std::string_view text) {
  STOKER_LET(size, parse_size(text));
  out = size;
  return success();
}

Result<> read_switch(bool& out, std::string_view text) {
  const auto word = to_lower(trim(text));
  out = word == "true" || word == "yes" || word == "on" || word == "1";
  if (out || word == "false" || word == "no" || word == "off" || word == "0") return success();
  return input_error(concat('"', text, "\" is neither true nor false"), "Write true or false.");
}

Result<> refuse_tilde(std::string_view path) {
  if (!path.starts_with('~')) return success();
  return input_error("only a shell expands \"~\"", "Write the whole path.");
}

Result<> read_folder(std::string& out, std::string_view text, const Path& base) {
  if (text.empty()) return success();
  out = platform::resolve(base / text).string();
  if (platform::is_folder(out) || !platform::path_exists(out)) return success();
  return input_error(concat(out, " is not a folder"),
                     "Name a folder, or a place where one can be made.");
}

Result<> read_hook(std::string& out, std::string_view text, const Path& base) {
  if (text.empty()) return success();
  const auto script = (base / text).lexically_normal();
  out = script.string();
  if (!platform::is_file(script))
    return input_error(concat("there is no file ", out), "Name a script that exists.");
  const auto extension = to_lower(script.extension().string());
  if (extension == ".sh" || extension == ".ps1" || extension == ".js") return success();
  return input_error(concat(out, " is not a script that can be a hook"),
                     "Its name must end in .sh, .ps1 or .js.");
}

}  // namespace stoker::daemon
