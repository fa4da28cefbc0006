#include "platform/windows/security.hpp"

#include <aclapi.h>
#include <sddl.h>

#include <array>
#include <stdexcept>

#include "common/text/text.hpp"
#include "platform/files.hpp"

namespace stoker::platform {
namespace {

AccountId copy_of(PSID sid) {
  return {static_cast<const char*>(sid), ::GetLengthSid(sid)};
}

PSECURITY_DESCRIPTOR make_owner_only_descriptor() {
  auto account = own_account();
  wchar_t* text = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (::ConvertSidToStringSidW(account.data(), &text)) {
    const LocalMemory<wchar_t> owned(text);
    const auto rules =
        std::wstring(L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;") + text + L")";
    ::ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1,
                                                           &descriptor, nullptr);
  }
  // With no descriptor, secrets would be stored for all to read.
  if (descriptor == nullptr) throw std::runtime_error(cannot("describe a private file").message);
  return descriptor;
}

struct AccessList {
  LocalMemory<void> descriptor;
  ACL* entries = nullptr;  // Null lets everyone in.

  [[nodiscard]] bool is_protected() const {
    SECURITY_DESCRIPTOR_CONTROL control = 0;
    DWORD revision = 0;
    ::GetSecurityDescriptorControl(descriptor.get(), &control, &revision);
    return (control & SE_DACL_PROTECTED) != 0;
  }
};

Result<AccessList> access_list_of(const Path& path) {
  AccessList list;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  const auto code =
      ::GetNamedSecurityInfoW(long_form(path).c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION,
                              nullptr, nullptr, &list.entries, nullptr, &descriptor);
  if (code != ERROR_SUCCESS) return file_error("read the rights on", path, windows_error(code));
  list.descriptor.reset(descriptor);
  return list;
}

// Gives the path those entries and full access for the account, and nothing from its folder.
Result<> protect(const Path& path, ACL* entries, AccountId account) {
  EXPLICIT_ACCESS_W grant{FILE_ALL_ACCESS, GRANT_ACCESS, SUB_CONTAINERS_AND_OBJECTS_INHERIT};
  ::BuildTrusteeWithSidW(&grant.Trustee, account.data());
  ACL* all = nullptr;
  auto code = ::SetEntriesInAclW(1, &grant, entries, &all);
  const LocalMemory<ACL> owned(all);
  if (code == ERROR_SUCCESS) {
    constexpr auto kWhat = static_cast<SECURITY_INFORMATION>(DACL_SECURITY_INFORMATION |
                                                             PROTECTED_DACL_SECURITY_INFORMATION);
    code = ::SetNamedSecurityInfoW(long_form(path).data(), SE_FILE_OBJECT, kWhat, nullptr, nullptr,
                                   all, nullptr);
  }
  if (code == ERROR_SUCCESS) return success();
  return file_error("change the rights on", path, windows_error(code));
}

}  // namespace

SECURITY_ATTRIBUTES* owner_only() {
  static SECURITY_ATTRIBUTES attributes{sizeof(attributes), make_owner_only_descriptor(), FALSE};
  return &attributes;
}

Result<AccountId> account_named(std::string_view name) {
  AccountId sid(SECURITY_MAX_SID_SIZE, '\0');
  auto sid_size = static_cast<DWORD>(sid.size());
  std::array<wchar_t, MAX_PATH> domain{};
  auto domain_size = static_cast<DWORD>(domain.size());
  SID_NAME_USE use{};
  if (!::LookupAccountNameW(nullptr, widen(name).c_str(), sid.data(), &sid_size, domain.data(),
                            &domain_size, &use)) {
    return cannot(concat("find the account ", name));
  }
  return copy_of(sid.data());
}

AccountId own_account() {
  HANDLE opened = nullptr;
  ::OpenProcessToken(::GetCurrentProcess(), TOKEN_QUERY, &opened);
  const Handle token(opened);
  struct {
    TOKEN_USER user;
    std::array<char, SECURITY_MAX_SID_SIZE> room;
  } answer{};
  DWORD size = 0;
  if (!::GetTokenInformation(token.get(), TokenUser, &answer, sizeof(answer), &size))
    throw std::runtime_error(cannot("tell which account this is").message);
  return copy_of(answer.user.User.Sid);
}

Result<> restrict_to(const Path& path, const AccountId& account) {
  BOOL unused = FALSE;
  ACL* entries = nullptr;
  ::GetSecurityDescriptorDacl(owner_only()->lpSecurityDescriptor, &unused, &entries, &unused);
  return protect(path, entries, account);
}

bool is_administrators(const Path& path) {
  PSID owner = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  ::GetNamedSecurityInfoW(long_form(path).c_str(), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION,
                          &owner, nullptr, nullptr, nullptr, &descriptor);
  const LocalMemory<void> owned(descriptor);
  return owner != nullptr &&
         (::IsWellKnownSid(owner, WinBuiltinAdministratorsSid) ||
          ::IsWellKnownSid(owner, WinLocalSystemSid) || copy_of(owner) == own_account());
}

bool inherits_access(const Path& path) {
  const auto list = access_list_of(path);
  return list && !list->is_protected();
}

// Those are the accounts that the folder itself names for full access, as restrict_to() does.
// Groups are left out: one such as Everyone would make the file public.
Result<> share_with_folder_owner(const Path& file) {
  const auto list = access_list_of(file.parent_path());
  if (!list || list->entries == nullptr) return success();  // FAT has no rights.
  for (DWORD i = 0; i < list->entries->AceCount; ++i) {
    void* entry = nullptr;
    if (!::GetAce(list->entries, i, &entry)) break;
    auto* allowed = static_cast<ACCESS_ALLOWED_ACE*>(entry);
    if (allowed->Header.AceType != ACCESS_ALLOWED_ACE_TYPE ||
        (allowed->Header.AceFlags & INHERITED_ACE) != 0 || allowed->Mask != FILE_ALL_ACCESS) {
      continue;
    }
    PSID sid = &allowed->SidStart;
    std::array<wchar_t, MAX_PATH> name{};
    std::array<wchar_t, MAX_PATH> domain{};
    DWORD name_size = MAX_PATH;
    DWORD domain_size = MAX_PATH;
    SID_NAME_USE use = SidTypeUnknown;
    ::LookupAccountSidW(nullptr, sid, name.data(), &name_size, domain.data(), &domain_size, &use);
    if (use == SidTypeUser || use == SidTypeComputer || ::IsWellKnownSid(sid, WinLocalServiceSid) ||
        ::IsWellKnownSid(sid, WinNetworkServiceSid)) {
      STOKER_LET(present, access_list_of(file));
      STOKER_TRY(protect(file, present.entries, copy_of(sid)));
    }
  }
  return success();
}

}  // namespace stoker::platform
