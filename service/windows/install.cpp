#include <array>

#include "platform/windows/command_line.hpp"
#include "service/undo_list.hpp"
#include "service/windows/account.hpp"
#include "service/windows/event_log.hpp"
#include "service/windows/scm.hpp"

namespace stoker::service {
namespace {

using platform::widen;

// A private file takes no rights from its folder, so each that is already there needs its own.
Result<> open_private_entries(const Path& folder, const Account& account) {
  STOKER_LET(entries, platform::list_directory(folder));
  for (const auto& entry : entries) {
    if (platform::is_link(entry)) continue;
    if (!platform::inherits_access(entry)) STOKER_TRY(platform::restrict_to(entry, account.id));
    if (platform::is_folder(entry)) STOKER_TRY(open_private_entries(entry, account));
  }
  return success();
}

Result<> prepare_folder(const Path& folder, const Account& account, UndoList& undo) {
  undo.add_removal_if_new(folder);
  auto prepared = platform::make_private_directory(folder);
  if (prepared) prepared = platform::restrict_to(folder, account.id);
  if (prepared) prepared = open_private_entries(folder, account);
  if (prepared) return prepared;
  return input_error(concat("the account ", account.logon_name,
                            " cannot use the folder: ", prepared.error().message),
                     "Choose another --dir, on a local NTFS drive.");
}

// Anyone may make a folder in ProgramData, and could leave a hook there for the service to run.
Result<> check_nobody_planted(const Instance& instance, const Path& folder) {
  if (!platform::is_folder(folder) || folder != default_directory(instance) ||
      platform::is_administrators(folder)) {
    return success();
  }
  return input_error(concat(folder.string(), " was not made by an administrator"),
                     "Remove it, or choose another --dir.");
}

Result<> check_within_reach(const Path& path, const Account& account) {
  const auto refuse = [&](std::string_view why, std::string advice) {
    return input_error(
        concat("the account ", account.logon_name, " cannot use ", path.string(), ": ", why),
        std::move(advice));
  };
  const auto expanded = platform::filled_by([&](wchar_t* buffer, DWORD size) {
    return ::ExpandEnvironmentStringsW(path.c_str(), buffer, size) - 1;
  });
  if (expanded != path.native())
    return refuse("Windows would replace the variable in that path", "Rename the folder.");
  if (::GetDriveTypeW(path.root_path().c_str()) == DRIVE_REMOTE)
    return refuse("a service sees no mapped drive", "Use a local one.");
  const Path profile = platform::own_variable(L"USERPROFILE");
  if (profile.empty() || !platform::is_inside(path, profile) ||
      account.id == platform::own_account() || account.logon_name == "LocalSystem") {
    return success();
  }
  return refuse("it is in your profile",
                "Keep stoker.exe in Program Files, and the runner's folder outside every profile.");
}

Result<> set_policies(const ServiceHandle& service, const Instance& instance) {
  constexpr DWORD kSecondsInDay = 24 * 60 * 60;
  std::wstring text = L"Runs CI jobs. Stopping it waits for those that are running.";
  SERVICE_DESCRIPTIONW description{text.data()};
  SERVICE_DELAYED_AUTO_START_INFO delayed{TRUE};
  SERVICE_PRESHUTDOWN_INFO drain{kSecondsInDay * 1000};
  // The last of these is repeated for ever.
  std::array<SC_ACTION, 3> restarts{
      {{SC_ACTION_RESTART, 2000}, {SC_ACTION_RESTART, 10'000}, {SC_ACTION_RESTART, 60'000}}};
  SERVICE_FAILURE_ACTIONSW recovery{kSecondsInDay, nullptr, nullptr, restarts.size(),
                                    restarts.data()};
  const std::array<std::pair<DWORD, void*>, 4> policies{
      {{SERVICE_CONFIG_DESCRIPTION, &description},
       {SERVICE_CONFIG_DELAYED_AUTO_START_INFO, &delayed},
       {SERVICE_CONFIG_PRESHUTDOWN_INFO, &drain},
       {SERVICE_CONFIG_FAILURE_ACTIONS, &recovery}}};
  for (const auto& [kind, policy] : policies) {
    if (!::ChangeServiceConfig2W(service.get(), kind, policy))
      return service_error("configure", instance);
  }
  return success();
}

}  // namespace

Path default_directory(const Instance& instance) {
  return platform::resolve(Path(platform::own_variable(L"ProgramData")) / instance.service_name());
}

Result<Strings> install(const Instance& instance, const Installation& wanted) {
  if (!wanted.job_user.empty())
    return input_error("only on Linux can jobs run as another account", "Leave out --job-user.");
  STOKER_LET(manager, open_manager(instance, SC_MANAGER_CREATE_SERVICE));
  STOKER_LET(before, status_of(instance));
  STOKER_LET(account,
             account_for(wanted, before && equals_ignoring_case(before->account, wanted.account)));
  for (const auto& path : {wanted.executable, wanted.directory})
    STOKER_TRY(check_within_reach(path, account));
  if (!before) STOKER_TRY(check_nobody_planted(instance, wanted.directory));
  STOKER_LET(service, open_service(instance, SERVICE_ALL_ACCESS));

  const auto name = instance.service_name();
  const auto title =
      widen(concat("stoker CI runner", instance.name().empty() ? "" : " ", instance.name()));
  const auto command = widen(
      platform::command_line_of(wanted.executable.string(),
                                {"start", "--dir", wanted.directory.string(), "--service", name}));
  const auto logon = widen(account.logon_name);
  const auto password_text = widen(wanted.password.value_or(""));
  const auto* password = wanted.password || account.is_built_in ? password_text.c_str() : nullptr;

  UndoList undo;
  STOKER_TRY(prepare_folder(wanted.directory, account, undo));
  if (!service) {
    service.reset(::CreateServiceW(manager.get(), widen(name).c_str(), title.c_str(),
                                   SERVICE_ALL_ACCESS, SERVICE_WIN32_OWN_PROCESS,
                                   SERVICE_AUTO_START, SERVICE_ERROR_NORMAL, command.c_str(),
                                   nullptr, nullptr, nullptr, logon.c_str(), password));
    if (!service) return service_error("create", instance);
    undo.add([handle = service.get(), name] {
      ::DeleteService(handle);
      remove_event_source(name);
    });
  }
  STOKER_TRY(add_event_source(name));
  STOKER_TRY(allow_service_logon(account));
  // After all else that may fail, because an old password cannot be read to be put back.
  if (before && !::ChangeServiceConfigW(service.get(), SERVICE_NO_CHANGE, SERVICE_AUTO_START,
                                        SERVICE_NO_CHANGE, command.c_str(), nullptr, nullptr,
                                        nullptr, logon.c_str(), password, title.c_str())) {
    return service_error("change", instance);
  }
  STOKER_TRY(set_policies(service, instance));
  undo.keep();
  return Strings{concat("Its log: ", (wanted.directory / "logs").string(), ", and the source ",
                        name, " in Event Viewer")};
}

Result<Strings> uninstall(const Instance& instance) {
  STOKER_LET(service, open_service(instance, DELETE));
  STOKER_TRY(stop(instance));
  if (!::DeleteService(service.get()) && ::GetLastError() != ERROR_SERVICE_MARKED_FOR_DELETE)
    return service_error("remove", instance);
  remove_event_source(instance.service_name());
  return Strings();
}

}  // namespace stoker::service
