#include "cli/commands.hpp"

#include "job/job.hpp"
#include "service/service.hpp"
#include "triage/json.hpp"

#include <boost/json/object.hpp>

namespace culprit::cli {

int serve_command(const Arguments &arguments, const Config &config, Console & /*console*/) {
  service::serve(config, [&](const std::string &url) {
    print(arguments.json ? triage::text_of({{"url", url}}) : url + "\n");
  });
  return exit_result;
}

int worker_command(const Arguments & /*arguments*/, const Config & /*config*/,
                   Console & /*console*/) {
  job::work();
  return exit_result;
}

} // namespace culprit::cli
