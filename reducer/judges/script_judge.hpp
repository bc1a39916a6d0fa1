#pragma once

#include "culprit/reducer/reducer.hpp"
#include "search/judge.hpp"

namespace culprit::reducer {

/// Judges as llvm-reduce does: the script gets the file last, and exits with 0 if it still fails.
class ScriptJudge : public Judge {
public:
  ScriptJudge(const Request &request, std::string name)
      : request_(request), name_(std::move(name)) {}

  Answer judge(size_t /*slot*/, const std::string &text, const Stop *stop) override {
    count_runs();
    TempDir scratch;
    write_file(scratch / name_, text);
    Strings argv = request_.script;
    argv.push_back(scratch / name_);
    return {.fails = run_process({argv}, request_.limits, {.stop = stop}).ending.succeeded()};
  }

private:
  const Request &request_;
  std::string name_;
};

} // namespace culprit::reducer
