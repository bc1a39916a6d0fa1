#include "cli/commands.hpp"

#include "cli/doctor/doctor.hpp"
#include "triage/json.hpp"

#include <boost/json.hpp>

namespace culprit::cli {

int doctor_command(const Arguments &arguments, const Config &config, Console & /*console*/) {
  doctor::Examination examination;
  doctor::examine_machine(config, examination);
  doctor::examine_services(config, examination);
  std::string text;
  boost::json::array checks;
  bool is_well = true;
  for (const doctor::Check &check : examination.checks) {
    text += fmt::format("{:8}{}: {}\n", name_of(check.result), check.name, check.text);
    checks.push_back(
        {{"name", check.name}, {"result", name_of(check.result)}, {"text", check.text}});
    is_well = is_well && check.result != doctor::Check::Result::problem;
  }
  print(arguments.json ? triage::text_of({{"ok", is_well}, {"checks", checks}}) : text);
  return is_well ? exit_result : exit_bad_usage;
}

} // namespace culprit::cli
