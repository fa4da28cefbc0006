#include "service/linux/systemctl.hpp"

#include <unistd.h>

#include "platform/files.hpp"
#include "platform/finished_program.hpp"
#include "platform/system.hpp"

namespace stoker::service {

Result<std::string> run_system_tool(std::string_view name, Strings arguments) {
  auto environment = platform::environment();
  environment.set("PATH", concat("/usr/sbin:/usr/bin:/sbin:/bin:", environment.get("PATH")));
  // su and sudo leave it out, and systemctl --user finds its systemd by it.
  if (!environment.contains("XDG_RUNTIME_DIR"))
    environment.set("XDG_RUNTIME_DIR", concat("/run/user/", ::geteuid()));
  STOKER_LET(finished, platform::run_to_end(name, std::move(arguments), environment, {}));
  if (finished.exit_code == 0) return std::move(finished.output);
  return machine_error(concat(name, " failed: ", finished.complaint()));
}

Result<Systemctl> Systemctl::reach(const Instance& instance, Intent intent) {
  if (!platform::is_folder("/run/systemd/system")) {
    return machine_error("this machine is not running systemd",
                         "Have your init system or container run \"stoker start\" instead.");
  }
  const Systemctl systemctl(instance);
  if (instance.is_users()) {
    const auto answered = systemctl.run({"show", "--property=Version"});
    if (answered) return systemctl;
    const auto user = platform::user_name();
    return answered.error()
        .during(concat("there is no systemd for the user ", user))
        .advising(
            concat("Log in as that user, or run \"sudo loginctl enable-linger ", user, "\"."));
  }
  if (intent == Intent::change && ::geteuid() != 0) {
    return machine_error("only root may change a system service",
                         "Run this with sudo, or add --user for a service of your own.");
  }
  return systemctl;
}

Result<std::string> Systemctl::run(Strings arguments) const {
  arguments.insert(arguments.begin(), instance_.is_users() ? "--user" : "--system");
  return run_system_tool("systemctl", std::move(arguments));
}

Result<std::string> Systemctl::unit(std::string_view verb, Strings options) const {
  options.insert(options.begin(), {std::string(verb), unit_name()});
  return run(std::move(options));
}

Result<> Systemctl::reload() const {
  STOKER_TRY(run({"daemon-reload"}));
  return success();
}

Result<StringMap> Systemctl::properties() const {
  STOKER_LET(listing, unit("show"));
  StringMap properties;
  for (const auto line : split_lines(listing)) {
    if (const auto pair = split_once(line, "="))
      properties.set(pair->before, std::string(pair->after));
  }
  return properties;
}

Path Systemctl::unit_file() const {
  if (!instance_.is_users()) return Path("/etc/systemd/system") / unit_name();
  const auto environment = platform::environment();
  Path config = environment.get("XDG_CONFIG_HOME");
  if (!config.is_absolute()) config = Path(environment.get("HOME")) / ".config";
  return config / "systemd/user" / unit_name();
}

std::string Systemctl::journal_command() const {
  return concat("journalctl ", instance_.is_users() ? "--user " : "", "-u ",
                instance_.service_name());
}

std::string Systemctl::last_words() const {
  const auto known = properties();
  if (!known || known->get("ExecMainPID").empty()) return {};
  // By pid, because the journal cannot tell the unit of a process that has already gone.
  const auto lines =
      run_system_tool("journalctl", {"--boot", "--quiet", "--output=cat", "--lines=8",
                                     concat("_PID=", known->get("ExecMainPID"))});
  return lines ? std::string(trim(*lines)) : "";
}

}  // namespace stoker::service
