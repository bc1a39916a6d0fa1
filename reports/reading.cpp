#include "reports/reading.hpp"

#include "reports/forms/forms.hpp"

namespace culprit::reports {

Reading::Reading() {
  // The readers of lit's JSON and xunit files come first, because those files embed text that the
  // other readers would match.
  for (auto make : {lit_json_form, xunit_form, quoted_source_form, lit_summary_form, lit_log_form,
                    build_log_form, sanitizer_log_form, buildbot_form, configuration_form,
                    premerge_form, pull_request_form, infrastructure_form})
    forms_.push_back(make());
}

void Reading::read(const Line &line) {
  for (const std::unique_ptr<Form> &form : forms_)
    if (form->read(line, *this))
      return;
  read_output(line);
}

void Reading::read_output(const Line &line) {
  if (!block_)
    block_ = loose_block();
  block_->read(line);
}

void Reading::open(Block::Of owner, std::unique_ptr<Block> block) {
  close(false);
  owner_ = owner;
  block_ = std::move(block);
}

void Reading::close(bool complete) {
  owner_ = Block::Of::nothing_known;
  if (std::unique_ptr<Block> block = std::move(block_))
    block->close(*this, complete);
}

Report Reading::finish() {
  for (const std::unique_ptr<Form> &form : forms_)
    form->finish(*this);
  close(false);
  findings.take(report);
  for (std::string *fact : {&report.builder, &report.worker, &report.build_url})
    *fact = valid_utf8(*fact);
  return std::move(report);
}

} // namespace culprit::reports
