#include <algorithm>

#include "platform/process_list.hpp"
#include "platform/trust_store.hpp"
#include "platform/windows/job_object.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

using WindowsSystem = EndToEnd;

TEST_F(WindowsSystem, JudgesAChainAndTheNameInIt) {
  const auto roots = platform::system_roots();
  const auto is_trusted = [&](const std::string& der) {
    return roots.verify({der}, "").has_value();
  };
  const auto trusted = std::ranges::find_if(roots.certificates, is_trusted);
  ASSERT_TRUE(trusted != roots.certificates.end());
  EXPECT_FALSE(roots.verify({*trusted}, "other.invalid"));
  EXPECT_FALSE(is_trusted("not a certificate"));
  EXPECT_FALSE(roots.verify({}, ""));
}

TEST_F(WindowsSystem, KnowsAProcessThatCannotBeOpenedByItsBirth) {
  auto child = start({"start"});
  ASSERT_TRUE(child.wait_for("is serving"));
  const auto process =
      platform::open_process(static_cast<DWORD>(child.pid()), WRITE_DAC | PROCESS_TERMINATE);
  const auto id = platform::id_of(process);
  ACL nobody{};
  SECURITY_DESCRIPTOR closed{};
  ASSERT_TRUE(::InitializeAcl(&nobody, sizeof(nobody), ACL_REVISION) &&
              ::InitializeSecurityDescriptor(&closed, SECURITY_DESCRIPTOR_REVISION) &&
              ::SetSecurityDescriptorDacl(&closed, TRUE, &nobody, FALSE) &&
              ::SetKernelObjectSecurity(process.get(), DACL_SECURITY_INFORMATION, &closed));
  EXPECT_TRUE(platform::is_alive(id));
  EXPECT_FALSE(platform::is_alive({id.pid, id.birth - 1}));
  ::TerminateProcess(process.get(), 1);
  child.wait();
}

}  // namespace
}  // namespace stoker::testing
