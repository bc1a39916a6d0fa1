#include "culprit/reducer/reducer.hpp"
namespace culprit::reducer {
Result reduce(const Request &, Progress &) { return {}; }
std::optional<std::string> explain_quoted_test(std::string_view, const Request &) { return {}; }
}
