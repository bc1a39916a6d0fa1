#include "publish/bot_comment.hpp"

#include "net/crypto.hpp"

namespace culprit::publish {

bool is_bot(const config::Forge &settings, std::string_view login) {
  return std::ranges::any_of(settings.bots,
                             [&](const std::string &bot) { return lower(bot) == lower(login); });
}

store::Report report_of(const Remark &remark) {
  bool is_link = remark.url.starts_with("https://") || remark.url.starts_with("http://");
  // The key includes a digest of the text, because two edits may have the same timestamp.
  return {.source = store::Report::Source::comment,
          .delivery = fmt::format("comment:{}:{}:{:.16}", remark.id, remark.written,
                                  net::hmac_sha256("comment", remark.body)),
          .url = is_link ? remark.url : "",
          .pull_request = remark.pull_request,
          .written = static_cast<store::Time>(remark.written)};
}

} // namespace culprit::publish
