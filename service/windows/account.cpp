#include "service/windows/account.hpp"

#include <ntsecapi.h>

#include <array>

namespace stoker::service {
namespace {

using platform::widen;

struct BuiltIn {
  std::string_view logon_name;
  std::string_view spellings;
  WELL_KNOWN_SID_TYPE type;
};
// Looked up by number, because other languages translate their names.
constexpr std::array kBuiltIns{
    BuiltIn{R"(NT AUTHORITY\NetworkService)", "||networkservice|network service|",
            WinNetworkServiceSid},
    BuiltIn{R"(NT AUTHORITY\LocalService)", "|localservice|local service|", WinLocalServiceSid},
    BuiltIn{"LocalSystem", "|localsystem|system|", WinLocalSystemSid}};

std::optional<Account> built_in_account(std::string_view name) {
  const auto bare = replace_all(to_lower(name), "nt authority\\", "");
  for (const auto& known : kBuiltIns) {
    if (!contains(known.spellings, concat("|", bare, "|"))) continue;
    platform::AccountId sid(SECURITY_MAX_SID_SIZE, '\0');
    auto size = static_cast<DWORD>(sid.size());
    ::CreateWellKnownSid(known.type, nullptr, sid.data(), &size);
    return Account{std::string(known.logon_name), sid.substr(0, size), true};
  }
  return std::nullopt;
}

Result<> check_password(std::string_view logon_name, std::string_view password) {
  const auto parts = split_once(logon_name, "\\");
  const auto domain = widen(parts ? parts->before : "");
  HANDLE token = nullptr;
  const bool accepted = ::LogonUserW(widen(parts ? parts->after : logon_name).c_str(),
                                     parts ? domain.c_str() : nullptr, widen(password).c_str(),
                                     LOGON32_LOGON_NETWORK, LOGON32_PROVIDER_DEFAULT, &token);
  const auto code = ::GetLastError();
  const platform::Handle closed_at_once(token);
  // That refusal comes after the password has been accepted.
  if (accepted || code == ERROR_LOGON_TYPE_NOT_GRANTED) return success();
  return input_error(
      concat("cannot log on as ", logon_name, ": ", platform::windows_error(code).message()),
      "Check the account and the content of --password-file.");
}

}  // namespace

Result<Account> account_for(const Installation& wanted, bool keeps_password) {
  if (auto built_in = built_in_account(wanted.account)) {
    if (!wanted.password) return std::move(*built_in);
    return input_error(concat(built_in->logon_name, " has no password"),
                       "Leave out --password-file.");
  }
  const auto name = wanted.account.starts_with(".\\") ? wanted.account.substr(2) : wanted.account;
  const auto id = platform::account_named(name);
  if (!id) {
    return input_error(concat("there is no account \"", wanted.account, '"'),
                       "Create it first, or leave out --account to use NetworkService.");
  }
  const bool is_local = name.find_first_of("\\@") == std::string::npos;
  Account account{is_local ? ".\\" + name : name, *id};
  if (wanted.password) {
    STOKER_TRY(check_password(account.logon_name, *wanted.password));
  } else if (!keeps_password && !name.ends_with('$')) {  // A managed service account has none.
    return input_error(concat("the account ", wanted.account, " needs its password"),
                       "Put it in a file, and name that with --password-file.");
  }
  return account;
}

Result<> allow_service_logon(const Account& account) {
  if (account.is_built_in) return success();
  LSA_OBJECT_ATTRIBUTES attributes{};
  LSA_HANDLE policy = nullptr;
  auto status =
      ::LsaOpenPolicy(nullptr, &attributes, POLICY_CREATE_ACCOUNT | POLICY_LOOKUP_NAMES, &policy);
  if (status == 0) {
    std::wstring name = L"SeServiceLogonRight";
    const auto size = static_cast<USHORT>(name.size() * sizeof(wchar_t));
    LSA_UNICODE_STRING right{size, size, name.data()};
    auto sid = account.id;
    status = ::LsaAddAccountRights(policy, sid.data(), &right, 1);
    ::LsaClose(policy);
  }
  if (status == 0) return success();
  return machine_error(concat("cannot let ", account.logon_name, " log on as a service: ",
                              platform::windows_error(::LsaNtStatusToWinError(status)).message()),
                       "Grant it \"Log on as a service\" in the security policy.");
}

}  // namespace stoker::service
