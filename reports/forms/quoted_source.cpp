// Lines that can only be output: the source and the include stack that a compiler prints around a
// diagnostic, and what lit's shell puts in a box. They make up most of a large log and may hold any
// text, so no later form is shown them.
#include "reports/forms/forms.hpp"

namespace culprit::reports {
namespace {

class QuotedSourceForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    auto is_margin = [](char c) { return c == ' ' || (c >= '0' && c <= '9'); };
    std::string_view rest(std::ranges::find_if_not(line.text, is_margin), line.text.end());
    bool is_boxed = reading.inside(Block::Of::test) && line.text.starts_with("# | ");
    if (!is_boxed && !rest.starts_with("| ") && !line.text.starts_with("In file included from "))
      return false;
    reading.read_output(line);
    return true;
  }
};

} // namespace

std::unique_ptr<Form> quoted_source_form() { return std::make_unique<QuotedSourceForm>(); }

} // namespace culprit::reports
