// Putting untrusted text into Markdown so that it stays text: it closes no fence, starts no markup
// and mentions nobody.
#pragma once

#include <string>
#include <string_view>

namespace culprit::triage {

/// For running text and table cells. Line breaks become spaces.
std::string escaped(std::string_view text);
std::string code_span(std::string_view text);
/// Empty unless `url` is a plain http or https one.
std::string hyperlink(std::string_view text, std::string_view url);
/// A fenced block that ends in a line break. Text over `max_bytes` is cut, with a mark.
std::string code_block(std::string_view text, std::string_view language, size_t max_bytes);

} // namespace culprit::triage
