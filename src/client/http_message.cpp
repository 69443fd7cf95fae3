#include "client/http_message.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace skua {
namespace {

HttpResponse withBody(int status, std::string contentType, std::string body) {
  HttpResponse response{.status = status, .body = std::make_shared<const std::string>(std::move(body))};
  response.headers.add("Content-Type", std::move(contentType));
  return response;
}

boost::urls::encoding_opts formOptions() {
  boost::urls::encoding_opts options;
  options.space_as_plus = true;
  return options;
}

}  // namespace

std::optional<std::string_view> HttpHeaders::first(std::string_view name) const {
  for (const auto& [lineName, value] : lines_) {
    if (absl::EqualsIgnoreCase(lineName, name)) return value;
  }
  return std::nullopt;
}

std::vector<std::string_view> HttpHeaders::items(std::string_view name) const {
  std::vector<std::string_view> items;
  for (const auto& [lineName, value] : lines_) {
    if (!absl::EqualsIgnoreCase(lineName, name)) continue;
    for (std::string_view item : absl::StrSplit(value, ',', absl::SkipWhitespace())) {
      items.push_back(absl::StripAsciiWhitespace(item));
    }
  }
  return items;
}

HttpResponse HttpResponse::text(int status, std::string text) {
  return withBody(status, "text/plain; charset=utf-8", std::move(text));
}

HttpResponse HttpResponse::json(std::string json) { return withBody(200, "application/json", std::move(json)); }

std::string joinHostAndPort(std::string_view host, uint16_t port) {
  return host.contains(':') && !host.starts_with('[') ? fmt::format("[{}]:{}", host, port)
                                                      : fmt::format("{}:{}", host, port);
}

std::string formEncode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars, formOptions());
}

std::optional<std::string> formDecode(std::string_view text) {
  auto escaped = boost::urls::make_pct_string_view(text);
  if (!escaped) return std::nullopt;
  return escaped->decode(formOptions());
}

}  // namespace skua
